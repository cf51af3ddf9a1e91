/* LET: values that are computed from a row, and added to it. */
#ifndef TRACEGRAM_LIB_FORMATS_CALIPER_LET_H
#define TRACEGRAM_LIB_FORMATS_CALIPER_LET_H

#include "view.h"

typedef ARRAY(struct cali_let) cali_lets;

cali_lets cali_lets_of(cali_view *view);
/* A result's attribute is made when it is first needed. Unless `is_in_order`, this then returns
 * false instead. */
bool cali_lets_apply(const cali_lets *self, cali_view *view, bool is_in_order, cali_entries *row);
/* Makes the attributes that a next row may, whatever it holds. */
void cali_lets_define(const cali_lets *self, cali_view *view);

#endif
