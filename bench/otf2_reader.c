/* The peer for OTF2: libotf2's reader, for each location in turn, with callbacks that only add.
 * It prints the number of events. Build: cc -O2 otf2_reader.c -lopen-trace-format2 */
#include <inttypes.h>
#include <otf2/otf2.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct locations {
    uint64_t *ids;
    size_t count;
} locations;

static OTF2_CallbackCode on_location(void *data, OTF2_LocationRef self, OTF2_StringRef name,
                                     OTF2_LocationType type, uint64_t events,
                                     OTF2_LocationGroupRef group) {
    locations *all = data;
    all->ids[all->count++] = self;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_region(OTF2_LocationRef location, OTF2_TimeStamp time,
                                   uint64_t position, void *sum, OTF2_AttributeList *attributes,
                                   OTF2_RegionRef region) {
    *(uint64_t *)sum += time + region;
    return OTF2_CALLBACK_SUCCESS;
}

static uint64_t read_location(OTF2_Reader *reader, OTF2_LocationRef id,
                              const OTF2_EvtReaderCallbacks *callbacks, uint64_t *sum) {
    uint64_t count = 0;
    OTF2_DefReader *definitions = OTF2_Reader_GetDefReader(reader, id);
    if (definitions) {
        OTF2_Reader_ReadAllLocalDefinitions(reader, definitions, &count);
        OTF2_Reader_CloseDefReader(reader, definitions);
    }
    OTF2_EvtReader *events = OTF2_Reader_GetEvtReader(reader, id);
    OTF2_Reader_RegisterEvtCallbacks(reader, events, callbacks, sum);
    OTF2_Reader_ReadAllLocalEvents(reader, events, &count);
    OTF2_Reader_CloseEvtReader(reader, events);
    return count;
}

int main(int argc, char **argv) {
    OTF2_Reader *reader = OTF2_Reader_Open(argv[argc - 1]);
    if (!reader) return 2;
    OTF2_Reader_SetSerialCollectiveCallbacks(reader);
    uint64_t count, total = 0, sum = 0;
    OTF2_Reader_GetNumberOfGlobalDefinitions(reader, &count);
    locations all = {calloc(count, sizeof(uint64_t)), 0};
    OTF2_GlobalDefReader *global = OTF2_Reader_GetGlobalDefReader(reader);
    OTF2_GlobalDefReaderCallbacks *listing = OTF2_GlobalDefReaderCallbacks_New();
    OTF2_GlobalDefReaderCallbacks_SetLocationCallback(listing, on_location);
    OTF2_Reader_RegisterGlobalDefCallbacks(reader, global, listing, &all);
    OTF2_Reader_ReadAllGlobalDefinitions(reader, global, &count);

    OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, on_region);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, on_region);
    for (size_t i = 0; i < all.count; i++) OTF2_Reader_SelectLocation(reader, all.ids[i]);
    OTF2_Reader_OpenDefFiles(reader);
    OTF2_Reader_OpenEvtFiles(reader);
    for (size_t i = 0; i < all.count; i++)
        total += read_location(reader, all.ids[i], callbacks, &sum);
    printf("%" PRIu64 " events, sum %" PRIu64 "\n", total, sum);
    return OTF2_Reader_Close(reader) != OTF2_SUCCESS;
}
