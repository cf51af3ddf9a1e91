// The peer for Trace Event JSON: simdjson's On-Demand decodes each event's top-level values.
// c++ -O3 -march=native -std=c++17 json-reader.cpp -lsimdjson -o json-reader
#include <cstdio>
#include <simdjson.h>

int main(int, char **argv) {
    using simdjson::ondemand::json_type;
    simdjson::padded_string text = simdjson::padded_string::load(argv[1]);
    simdjson::ondemand::parser parser;
    simdjson::ondemand::document document = parser.iterate(text);
    size_t events = 0;
    double sum = 0;
    for (simdjson::ondemand::object event : document["traceEvents"]) {
        events++;
        for (auto member : event) {
            simdjson::ondemand::value value = member.value();
            json_type type = value.type();
            if (type == json_type::string) {
                sum += double(std::string_view(value.get_string()).size());
            } else if (type == json_type::number) {
                sum += double(value.get_double());
            }
        }
    }
    std::printf("%zu events, sum %g\n", events, sum);
}
