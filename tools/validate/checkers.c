#include "checker.h"
#include "tools/expand/check.h"
#include "tools/goal_check/goal_check.h"
#include "tools/rank_check/rank_check.h"

const checker *const checkers[] = {
    &caliper_checker,
    &goal_checker,
    &rank_checker,
    NULL,
};
