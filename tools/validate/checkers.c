#include "checker.h"
#include "tools/expand/check.h"

const checker *const checkers[] = {
    &caliper_checker,
    NULL,
};
