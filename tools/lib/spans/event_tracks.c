#include "event_tracks.h"

/* Until a record names it, a track is named after its key. A number gets its field's name, as in
 * "cpu 3". */
static void name_after_key(track_finder *self, const event *at, tg_role role, track *added) {
    const phrase *key = &at->type->of[role];
    const tg_string *text = phrase_text(self->phrases, key, at->record, &(tg_string){0});
    const tg_type *type = text ? key->field.type : NULL;
    tg_buffer name = new_buffer();
    if (type && (type_is_json(type)
                     ? *((const tg_string *)tg_field_value(&key->field, at->record))->data != '"'
                     : type_is_number(type)))
        tg_buffer_printf(&name, "%s ", key->field.name);
    if (text) tg_buffer_append(&name, text->data, text->size);
    tracks_name(self->tracks, added, text ? bytes_in(&name) : string_of(self->phrases->file),
                false);
    tg_buffer_free(&name);
}

/* The track that this one value stands for, as a @track_parent does. NULL if it is absent. */
static track *track_with_key(track_finder *self, const event *at, tg_role role) {
    uint64_t key;
    if (!event_key(self->phrases, at, role, &key)) return NULL;
    track *found = tracks_find(self->tracks, key);
    if (!found->name.data) name_after_key(self, at, role, found);
    return found;
}

track *find_track(track_finder *self, const event *at, uint64_t key) {
    track *found = self->latest = tracks_find(self->tracks, self->latest_key = key);
    if (found->name.data) return found;
    found->is_within_parent = self->events->has_nested_keys;
    track *parent = found->is_within_parent ? track_with_key(self, at, TG_ROLE_TRACK_PARENT) : NULL;
    if (parent == found) return found; /* the record has no key but the parent's */
    found->parent = parent;
    name_after_key(self, at, TG_ROLE_TRACK, found);
    return found;
}

static void name_track(track_finder *self, const event *at, tg_role role, track *named) {
    const tg_string *name =
        phrase_text(self->phrases, &at->type->of[role], at->record, &(tg_string){0});
    if (named && name && name->size) tracks_name(self->tracks, named, *name, true);
}

void describe_track(track_finder *self, const event *at) {
    track *parent = track_with_key(self, at, TG_ROLE_TRACK_PARENT), *own = track_of_event(self, at);
    if (parent && parent != own) tracks_set_parent(self->tracks, own, parent);
    name_track(self, at, TG_ROLE_PARENT_NAME, parent);
    name_track(self, at, TG_ROLE_TRACK_NAME, own);
    /* Its children know it by its own key alone. */
    if (self->events->has_nested_keys && !self->events->names_parents)
        name_track(self, at, TG_ROLE_TRACK_NAME, track_with_key(self, at, TG_ROLE_TRACK));
}
