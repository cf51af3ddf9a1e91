#include "tools/lib/caliper/check.h"
#include "tools/lib/check/checker.h"
#include "tools/lib/goal/goal_check.h"
#include "tools/lib/mpi/rank_check.h"

const checker *const checkers[] = {
    &caliper_checker,
    &goal_checker,
    &rank_checker,
    NULL,
};
