" hostgate.vim: approves the automation that you change in a buffer, when you write it.
"
" hostgate hears of the text before the write, so that the watcher never takes it away, and again
" after, for whatever has changed the buffer in between.
"
" For Vim 8.2 and Neovim 0.7 or later. g:hostgate_program is the full path of hostgate, which is
" never looked for on PATH. The file that `hostgate setup` writes sets it and then reads this.

if exists('g:loaded_hostgate') || !(has('job') || has('nvim'))
	finish
endif
let g:loaded_hostgate = 1
let s:cpoptions = &cpoptions
set cpoptions&vim

let s:program = get(g:, 'hostgate_program', '')
let s:max_bytes = 32 * 1024 * 1024
let s:patience_ms = 30000

" The bytes that writing the current buffer gives, or v:null if they cannot be passed on.
function! s:text() abort
	if wordcount().bytes == 0
		return ''
	endif
	let lines = line2byte(line('$')) > s:max_bytes ? ["\n"] : getline(1, '$')
	" Vim has a NUL as "\n".
	if match(lines, "\n") >= 0
		return v:null
	endif
	let ending = {'unix': "\n", 'dos': "\r\n", 'mac': "\r"}[&fileformat]
	let text = join(lines, ending) . (&endofline || (&fixendofline && !&binary) ? ending : '')
	let encoding = empty(&fileencoding) ? &encoding : &fileencoding
	let text = encoding ==# &encoding ? text : iconv(text, &encoding, encoding)
	return (&bomb && encoding ==# 'utf-8' ? "\xef\xbb\xbf" : '') . text
endfunction

function! s:writes() abort
	return undotree().save_last
endfunction

" Notes what the person starts from. A last line that Vim is going to end is as it was read.
function! s:remember() abort
	let text = empty(&buftype) ? s:text() : v:null
	if text isnot v:null && !&endofline && &fixendofline && !&binary
		let text = strpart(text, 0, len(text) - (&fileformat ==# 'dos' ? 2 : 1))
	endif
	" "read" is for a write under another name, where nothing has been saved yet.
	let b:hostgate = {'read': text, 'told': {}, 'tick': b:changedtick, 'writes': s:writes()}
endfunction

" Undo can step over a reload, into text that the person has not typed. That counts as a read too.
function! s:follow_undo() abort
	if !exists('b:hostgate_undo')
		return
	endif
	let [undo, now] = [b:hostgate_undo, changenr()]
	let [low, high] = sort([undo.at, now], 'n')
	if now <= undo.last && !empty(filter(copy(undo.reads), {_, at -> low < at && at <= high}))
		call s:remember()
	endif
	let [undo.at, undo.last] = [now, max([undo.last, now])]
endfunction

function! s:read() abort
	let reads = get(b:, 'hostgate_undo', {'reads': []}).reads + [changenr()]
	let b:hostgate_undo = {'reads': reads, 'at': changenr(), 'last': undotree().seq_last}
	call s:remember()
endfunction

" Jobs take their input from a pipe. Vim's system() would use a shell and a temporary file.
function! s:run_in_vim(argv, input) abort
	let [out, err] = [[], []]
	let job = job_start(a:argv, {'cwd': '/', 'mode': 'raw',
		\ 'out_cb': {_, text -> add(out, text)}, 'err_cb': {_, text -> add(err, text)}})
	if job_status(job) ==# 'run'
		silent! call ch_sendraw(job, a:input)
		silent! call ch_close_in(job)
	endif
	let start = reltime()
	while ch_status(job) =~# 'open\|buffered' && reltimefloat(reltime(start)) * 1000 < s:patience_ms
		sleep 2m
	endwhile
	return [join(out, ''), join(err, '')]
endfunction

function! s:run_in_neovim(argv, input) abort
	let streams = {'cwd': '/', 'stdout_buffered': 1, 'stderr_buffered': 1}
	let job = jobstart(a:argv, streams)
	silent! call chansend(job, a:input)
	silent! call chanclose(job, 'stdin')
	call jobwait([job], s:patience_ms)
	return [join(get(streams, 'stdout', []), "\n"), join(get(streams, 'stderr', []), "\n")]
endfunction

function! s:say(highlight, text) abort
	execute 'echohl' a:highlight
	redraw
	echomsg 'hostgate: ' . strtrans(a:text)
	echohl None
endfunction

function! s:count(changes) abort
	return len(a:changes) . (len(a:changes) == 1 ? ' change' : ' changes')
endfunction

" Returns the answer of `hostgate saved`, or one that has only "error".
function! s:tell(options, path, original, text) abort
	if s:program !~# '^/' || !executable(s:program)
		return {'error': 'g:hostgate_program is not the full path of a program'}
	endif
	let argv = [s:program, 'saved', '--json'] + a:options + ['--', a:path, string(len(a:original))]
	let [out, err] = call(has('nvim') ? 's:run_in_neovim' : 's:run_in_vim',
		\ [argv, a:original . a:text])
	if out =~# '}\s*\n*$'
		return json_decode(out)
	endif
	let cause = substitute(trim(err), '^hostgate: ', '', '')
	return {'error': empty(cause) ? 'no answer. See: hostgate status' : cause}
endfunction

" The text that hostgate last heard of for a path, or v:null if nothing can be told about it.
function! s:original(path) abort
	if !exists('b:hostgate') || a:path !~# '^/'
		return v:null
	endif
	return get(b:hostgate.told, a:path, b:hostgate.read)
endfunction

function! s:before_write(path) abort
	call s:follow_undo()
	let [original, text] = [s:original(a:path), s:text()]
	if original is v:null || text is v:null
		return
	endif
	let b:hostgate.answer = s:tell(['--before'], a:path, original, text)
	if !has_key(b:hostgate.answer, 'error')
		let b:hostgate.told[a:path] = text
	endif
endfunction

" If the file no longer has the person's text, the buffer keeps it.
function! s:catch_up(path, text) abort
	if getfsize(a:path) != len(a:text) || join(readfile(a:path, 'b'), "\n") !=# a:text
		" Vim resets the option when this event ends.
		let buffer = bufnr('%')
		call timer_start(0, {-> bufloaded(buffer) && setbufvar(buffer, '&modified', 1)})
		return
	endif
	" A release replaces the file. Where only the time differs, "ask" notes it and asks nothing.
	augroup hostgate_catch_up
		autocmd FileChangedShell <buffer> let v:fcs_choice = v:fcs_reason ==# 'time' ? 'ask' : ''
	augroup END
	try
		execute 'silent checktime' bufnr('%')
	finally
		autocmd! hostgate_catch_up * <buffer>
	endtry
endfunction

" Returns a highlight group and a message, or nothing if there is no news.
function! s:news(approved, answer) abort
	if has_key(a:answer, 'error')
		return ['WarningMsg', a:answer.error]
	endif
	let changes = a:approved + a:answer.changes
	let said = empty(changes) ? [] : ['approved ' . s:count(changes)]
	if empty(a:answer.pending)
		return empty(said) ? [] : ['None', said[0]]
	endif
	return ['WarningMsg', join(said + [s:count(a:answer.pending) . ' to review'], '; ')
		\ . '. See: hostgate diff ' . a:answer.pending[0].id]
endfunction

function! s:after_write(path) abort
	let [original, text] = [s:original(a:path), s:text()]
	if original is v:null || text is v:null
		return
	endif
	let before = has_key(b:hostgate, 'answer') ? remove(b:hostgate, 'answer') : {}
	let b:hostgate.told[a:path] = text
	let [b:hostgate.tick, b:hostgate.writes] = [b:changedtick, s:writes()]
	if !get(before, 'automation', 1)
		return
	endif
	let news = s:news(get(before, 'changes', []), s:tell([], a:path, original, text))
	if empty(news)
		return
	endif
	if a:path ==# expand('%:p')
		call s:catch_up(a:path, text)
	endif
	call call('s:say', news)
endfunction

" A write or a reload by an autocommand that is not nested, as in many an auto-save, has no event.
function! s:notice() abort
	call s:follow_undo()
	if &modified || !empty(&buftype)
		return
	elseif !exists('b:hostgate')
		call s:read()
	elseif b:hostgate.tick == b:changedtick
		return
	elseif b:hostgate.writes != s:writes()
		call s:after_write(expand('%:p'))
	elseif s:text() is# s:original(expand('%:p'))
		let b:hostgate.tick = b:changedtick
	else
		call s:read()
	endif
endfunction

augroup hostgate
	autocmd!
	autocmd BufNewFile,BufReadPost,StdinReadPost * call s:read()
	autocmd BufWritePre * call s:before_write(expand('<afile>:p'))
	autocmd BufWritePost * nested call s:after_write(expand('<afile>:p'))
	autocmd BufEnter,BufLeave,CursorHold,CursorHoldI,FocusGained,FocusLost * nested call s:notice()
	autocmd InsertLeave,QuitPre,TextChanged,TextChangedI * nested call s:notice()
augroup END

let &cpoptions = s:cpoptions
