#include "checker.h"
#include "tools/expand/check.h"
#include "tools/goal_check/goal_check.h"

const checker *const checkers[] = {
    &caliper_checker,
    &goal_checker,
    NULL,
};
