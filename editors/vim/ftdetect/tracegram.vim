autocmd BufNewFile,BufRead *.tg setfiletype tracegram
