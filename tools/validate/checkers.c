#include "checker.h"

const checker *const checkers[] = {
    NULL,
};
