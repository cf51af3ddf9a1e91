/* Reading and printing numbers. The code is inline, and lies with what generated parsers include.
 */
#ifndef TRACEGRAM_RUNTIME_NUMBERS_H
#define TRACEGRAM_RUNTIME_NUMBERS_H

#include <tracegram/internal/digits.h>
#include <tracegram/internal/print.h>

#endif
