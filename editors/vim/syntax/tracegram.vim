" Vim syntax file for tracegram's grammars. Of two matches at one place, the later counts.
if exists('b:current_syntax')
  finish
endif

" A keyword is a whole name, which may have dots and dashes. With a colon after it, it is a field.
function! s:Words(group, words) abort
  execute 'syntax match' a:group '/\%(' . join(split(a:words), '\|') . '\)\%(\w\|[.-]\w\|?\=:\)\@!/'
endfunction

syntax match tracegramName /\h\w*\%([.-]\w\+\)*/
syntax match tracegramSetting /^\l\w*\ze\s/
call s:Words('tracegramKeyword', 'FIELDS KEYWORD above as by byte_order check continues decimals
      \ defined else enum event example except extends finally for format frame group header id if in
      \ line override per record rule struct token type union unique when width with')
call s:Words('tracegramModifier', 'absent big carried defines describes first hidden indented
      \ interpolated little once overrides sets shown shows_decimal shows_hex tag verbatim')
call s:Words('tracegramOperator', 'and not or')
syntax match tracegramField /\h\w*?\=:/ nextgroup=tracegramType skipwhite
syntax match tracegramType /\a\w*/ contained
syntax match tracegramAnnotation /@\%(\a\w*\%(([[:alnum:]_.]\+)\)\=\|\d\+\)/
syntax match tracegramNumber /0x\x\+\|\d\+\%(\.\d\+\)\=\w*/
syntax region tracegramString start=/"/ end=/"\|$/ contains=tracegramEscape
syntax region tracegramString start=/'/ end=/'\|$/ contains=tracegramEscape
syntax match tracegramEscape /\\\%(x\x\x\|.\)/ contained
" What follows a pattern tells it from a division.
syntax match tracegramPattern #/\%(\\.\|\[\%(\\.\|[^]\\]\)\+]\|[^/\\[]\)\+/\ze\s*\%([;/]\|except\>\|$\)#
syntax match tracegramComment #//.*# contains=@Spell
syntax match tracegramDoc #///.*# contains=@Spell

highlight default link tracegramSetting PreProc
highlight default link tracegramKeyword Keyword
highlight default link tracegramModifier StorageClass
highlight default link tracegramOperator Operator
highlight default link tracegramField Identifier
highlight default link tracegramType Type
highlight default link tracegramAnnotation Special
highlight default link tracegramNumber Number
highlight default link tracegramString String
highlight default link tracegramEscape SpecialChar
highlight default link tracegramPattern String
highlight default link tracegramComment Comment
highlight default link tracegramDoc SpecialComment

let b:current_syntax = 'tracegram'
