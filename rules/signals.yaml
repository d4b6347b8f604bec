# Lines that deserve a look when they are new in a change. A signal orders a review and explains.
# It approves nothing and holds nothing, so a change without one is not known to be safe.
version: 1
pack: signals

patterns:
  end: '[^A-Za-z0-9_./-]|\n'
  fetch: '\b(curl|wget|fetch|iwr|irm|Invoke-WebRequest)'
  interpreter: '(sudo( -[A-Za-z]+)* )?(env )?(/[a-z/]*/)?((ba|z|da|k)?sh|python[0-9.]*|node|perl|ruby|php|iex)'
  decoder: 'base(32|64) +(-[a-z]*[dD]|--decode)|xxd +-[a-z]*r|openssl +(enc|base64) [^\n]*-d\b'
  decoding: '\b(atob|b(32|64|85)decode|base64_decode|decode64|unhexlify|fromhex|marshal\.loads)\(|Buffer\.from\([^\n]*, *["''](base64|hex)["'']'
  home: '~|[$]HOME|[$][{]HOME[}]|[$][{]?XDG_(CONFIG|DATA)_HOME[}]?'
  outside: '["'']?(<<home>>|/(etc|usr|opt|home|root|var/spool))["'']?/'
  host: '[A-Za-z0-9][A-Za-z0-9.-]*[A-Za-z0-9]'
  scheme: '\b(https?|ftp|wss?|ssh|git)://([^/@ \n]+@)?'
  comment: '[ \t]*(#|//|/?[*]|<!--|;).*'
  no-address: '([^:]|:[^/])*'
  local: '<<no-address>>://(localhost|127\.0\.0\.1|0\.0\.0\.0)((:[0-9]+)?[^A-Za-z0-9.:@-]<<no-address>>|:[0-9]+|:[$]<<no-address>>)?'

signals:
  - id: download-run
    says: runs what it downloads
    finds: '<<fetch>> ([^\n]|\\\n)*[|][ \t\\\n]*<<interpreter>><<end>>|\b(<<interpreter>>|eval|source) [^\n]*([$<][(]|`) *<<fetch>> |<<fetch>> [^\n]*(&&|;) *(chmod [+a-z0-7]+|<<interpreter>>) |\b(exec|eval)\([^\n]*(urlopen|requests\.get|fetch)\('

  - id: decoded
    says: decodes or carries an encoded blob
    finds: '<<decoder>>|<<decoding>>|(\\x[0-9a-fA-F][0-9a-fA-F]){12}'

  - id: padding
    says: hides code behind blank space
    finds: '[ \t]{100}[^ \t\r\n]|(\n[ \t\r]*){40}[^ \t\r\n]'

  # Marks that reorder text, and characters of no width.
  - id: invisible
    says: has characters that cannot be seen
    finds: "\u202a|\u202b|\u202d|\u202e|\u2066|\u2067|\u2068|\u200b|\u2060|\u3164"

  - id: credential
    says: names a place where credentials are kept
    finds: '[/"'' ]\.(ssh|aws|gnupg|kube|azure)(/|<<end>>)|\bid_(rsa|ed25519|ecdsa)\b|\.(netrc|git-credentials|pypirc)\b|\.docker/config\.json|\.config/(gh|gcloud)/|\.cargo/credentials|\.credentials\.json|<<home>>/\.npmrc|/etc/shadow|/proc/[^/ \n]+/environ'
    unless: '<<comment>>'

  - id: outside-write
    says: writes outside the workspace
    finds: '(>|\btee( -a)?) *<<outside>>|\b(cp|mv|ln|install|rsync) [^\n;&|]* <<outside>>[^ \n]* *[\n;&|"]|\bsed -i[^\n;&|]* <<outside>>|\bcrontab +[^ ]|\bgit config --(global|system) |\bsystemctl --user enable|\b(write|append)File(Sync)?\([^\n]*(homedir\(\)|env\.HOME)'
    unless: '<<comment>>'

  - id: socket
    says: opens a raw network connection
    finds: '/dev/(tcp|udp)/|\b(nc|ncat|netcat) [^\n]*-[ec] |\bsocat [^\n]*(EXEC|exec):'

  - id: address
    says: names a new address
    finds: '<<scheme>>(<<host>>)'
    new: true
    unless: '<<comment>>|<<local>>'
