# UNTESTED: this recipe has never been built.
# After `make dist`: rpmbuild -bb --define "_sourcedir $PWD/build" contrib/packaging/hostgate.spec

Name:           hostgate
Version:        0.2.0
Release:        1%{?dist}
Summary:        Keep a workspace's automation from running until it is reviewed
License:        GPL-2.0-or-later
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  inotify-tools-devel
BuildRequires:  pkgconfig(expat)
BuildRequires:  pkgconfig(libgit2)
BuildRequires:  pkgconfig(libseccomp)
BuildRequires:  pkgconfig(libsodium)
BuildRequires:  pkgconfig(libxxhash)
BuildRequires:  pkgconfig(sqlite3)
BuildRequires:  pkgconfig(yaml-0.1)
BuildRequires:  systemd-rpm-macros
BuildRequires:  zip
Recommends:     bubblewrap
Recommends:     git-core
Recommends:     libnotify

%description
Git, package managers, editors and coding agents obey files in a workspace.
hostgate finds that automation, and keeps what has changed from running until
a person has approved it.

%prep
%autosetup

%build
%set_build_flags
%make_build all vsix

%install
%make_install PREFIX=%{_prefix} SBINDIR=%{_sbindir} UNITDIR=%{_userunitdir} SYSTEM_UNITDIR=%{_unitdir}

%files
%license LICENSE
%doc *.md docs
%{_bindir}/hostgate
%{_bindir}/hostgate-guard
%{_sbindir}/hostgate-enforcer
%{_datadir}/hostgate/
%{_datadir}/bash-completion/completions/hostgate
%{_datadir}/fish/vendor_completions.d/hostgate.fish
%{_datadir}/zsh/site-functions/_hostgate
%{_mandir}/man*/hostgate*
%{_userunitdir}/hostgate.service
%{_unitdir}/hostgate-enforcer.service
