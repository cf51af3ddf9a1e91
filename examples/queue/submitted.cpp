#include "queue.h"

#include <iostream>
#include <tracegram/tracegram.hpp>

int main(int argc, char **argv) {
    tracegram::reader<queue_record> log(queue_format, argv[argc - 1]);
    for (const queue_record &record : log) {
        if (record.kind == queue_kind_Submit)
            std::cout << tracegram::view(record.as.Submit.name) << '\n';
    }
    return log.status() != TG_OK;
}
