# How programs find other code: what an import means, and what could take its place.
version: 1
pack: languages

languages:
  - name: shell
    installed: ['/{,usr/,usr/local/}{bin,sbin}', '~/{.local/,.cargo/,go/,.nix-profile/,}bin']

  # GNU make's built-in rules, as "make -p" lists them. Those that compile program source are left out.
  - name: make
    sources: ['{name}.sh', '{name},v', 'RCS/{name},v', 'RCS/{name}', 's.{name}', 'SCCS/s.{name}']

  # nodejs/node doc/api/modules.md, "All together"
  - name: javascript
    files: '*.{js,cjs,mjs,jsx,ts,cts,mts,tsx}'
    data: '*.{json,css,scss,html,svg,png,md,txt}'
    suffixes: ['.{js,cjs,mjs,jsx,ts,cts,mts,tsx,node}', '/index.{js,cjs,mjs,ts,node}', /package.json]
    loaders: [import, require, require.resolve, module.require, import.meta.resolve]
    trees: node_modules
    program: ['**/{src,lib,app,test,tests,spec,__tests__}/**', '**/{test,*.test,*.spec}.*']

  # python/cpython Doc/library/sys_path_init.rst
  - name: python
    files: '*.py'
    suffixes: ['{,/__init__}.{py,pyc,so,*.so}']
    loaders: [__import__, import_module, importlib.import_module, runpy.run_module, extensions, extensions.append, '*.setup_extension']
    file-loaders: [exec, execfile, run_path, runpy.run_path]
    path-setters: ['sys.path.{insert,append}', site.addsitedir]
    folders: .
    variable: PYTHONPATH
    program: ['**/{src,test,tests}/**', '**/{__init__,__main__,manage,test,test_*,*_test}.py']
    installed:
      - '/usr/{,local/}lib{,64}/python3*{,/lib-dynload,/site-packages,/dist-packages}'
      - '~/{.local,.pyenv/versions/*,.local/share/{pipx/venvs,uv/tools,mise/installs/python}/*}/lib/python3*/site-packages'
      - '{.venv,venv}/lib/python3*/site-packages'
    # Badly made packages install these, and nothing imports them from there.
    except: [test, tests, setup, conftest, doc, docs, example, examples, src, scripts, tools, __init__, __main__]
    # These count on every machine: the standard library, what it tries to import, and the tools that
    # hooks start with -m, wherever they are installed.
    modules: [
      __future__, _scproxy, _winapi, _wmi, abc, aifc, annotationlib, argparse, array, ast, asynchat, asyncio, asyncore, atexit,
      audioop, base64, bdb, binascii, bisect, bz2, cProfile, calendar, cgi, cgitb, chunk, cmath, cmd, code, codecs, codeop,
      collections, colorsys, compileall, compression, concurrent, configparser, contextlib, contextvars, copy, copyreg, crypt,
      csv, ctypes, curses, dataclasses, datetime, dbm, decimal, difflib, dis, distutils, doctest, email, encodings, ensurepip,
      enum, errno, faulthandler, fcntl, filecmp, fileinput, fnmatch, fractions, ftplib, functools, genericpath, getopt, getpass,
      gettext, glob, graphlib, grp, gzip, hashlib, heapq, hmac, html, http, imaplib, imghdr, imp, importlib, inspect, io,
      ipaddress, itertools, json, keyword, lib2to3, linecache, locale, logging, lzma, mailbox, mailcap, math, mimetypes, mmap,
      modulefinder, msilib, msvcrt, multiprocessing, netrc, nis, nntplib, nt, ntpath, nturl2path, numbers, opcode, operator,
      optparse, org, os, ossaudiodev, pathlib, pdb, pickle, pickletools, pipes, pkgutil, platform, plistlib, poplib, posixpath,
      pprint, profile, pstats, pty, pwd, py_compile, pyclbr, pydoc, pydoc_data, pyexpat, queue, quopri, random, re, readline,
      reprlib, resource, rlcompleter, runpy, sched, secrets, select, selectors, shelve, shlex, shutil, signal, site,
      sitecustomize, smtpd, smtplib, sndhdr, socket, socketserver, spwd, sqlite3, sre_compile, sre_constants, sre_parse, ssl,
      stat, statistics, string, stringprep, struct, subprocess, sunau, symtable, sysconfig, syslog, tabnanny, tarfile, telnetlib,
      tempfile, termios, textwrap, threading, timeit, tkinter, token, tokenize, tomllib, trace, traceback, tracemalloc, tty,
      turtle, types, typing, unicodedata, unittest, urllib, usercustomize, uu, uuid, venv, warnings, wave, weakref, webbrowser,
      winreg, winsound, wsgiref, xdrlib, xml, xmlrpc, zipapp, zipfile, zipimport, zlib, zoneinfo,
      black, cfgv, coverage, distlib, filelock, flake8, identify, iniconfig, isort, mypy, nodeenv, nox, packaging, pip,
      pkg_resources, platformdirs, pluggy, pre_commit, pygments, pylint, pytest, _pytest, ruff, setuptools, tox, twine,
      virtualenv, wheel, yaml]

  # ruby/ruby load.c. Bundler and Rake put lib on the load path.
  - name: ruby
    files: '*.{rb,rake,gemspec}'
    suffixes: [.rb, .so]
    loaders: [require, autoload, load, 'Kernel.{require,load}']
    relative-loaders: require_relative
    file-loaders: [load, import]
    path-setters: ['{$LOAD_PATH,$:}{,.unshift,.push,.prepend,.append}']
    folders: lib
    variable: RUBYLIB
    program: ['**/{lib,app,test,spec}/**']
    installed: '/usr/{,local/}lib{,64}/ruby/{[0-9]*,vendor_ruby}'
