#include "arrow_column.h"

arrow_batch *arrow_batch_retain(arrow_batch *self) {
    self->references++;
    return self;
}

void arrow_slab_release(arrow_slab *self, const tg_allocator *allocator) {
    if (self && !--self->references) tg_release(allocator, self);
}

void arrow_batch_release(arrow_batch *self) {
    if (!self || --self->references) return;
    tg_allocator allocator = self->rows.values.allocator;
    arrow_column_free(&self->rows);
    arrow_slab_release(self->slab, &allocator);
    tg_release(&allocator, self);
}

const char *arrow_batch_name(const arrow_batch *self) {
    return self->rows.name;
}

size_t arrow_batch_length(const arrow_batch *self) {
    return self->rows.length;
}

size_t arrow_batch_width(const arrow_batch *self) {
    return self->rows.child_count;
}

const char *arrow_batch_column(const arrow_batch *self, size_t index) {
    return self->rows.children[index].name;
}

static bool columns_agree(const arrow_column *a, const arrow_column *b) {
    bool agree = !strcmp(a->name, b->name) && !strcmp(a->format, b->format) &&
                 a->child_count == b->child_count;
    for (size_t i = 0; agree && i < a->child_count; i++)
        agree = columns_agree(&a->children[i], &b->children[i]);
    return agree;
}

bool arrow_batches_agree(const arrow_batch *a, const arrow_batch *b) {
    return columns_agree(&a->rows, &b->rows);
}

/* ---- Exporting. A consumer may move any child away, so each node has its own reference. ---- */

typedef struct exported {
    arrow_batch *batch;
    size_t count;
    const void *buffers[3];
    struct {
        struct ArrowSchema schema;
        struct ArrowArray array;
    } children[]; /* each has one of the two; and then a pointer to each */
} exported;

static exported *new_node(arrow_batch *batch, size_t count) {
    exported *node = tg_allocate(&batch->rows.values.allocator,
                                 sizeof *node + count * (sizeof *node->children + sizeof(void *)));
    if (node) *node = (exported){arrow_batch_retain(batch), .count = count};
    return node;
}

static void delete_node(exported *node) {
    for (size_t i = 0; i < node->count; i++) {
        struct ArrowSchema *schema = &node->children[i].schema;
        struct ArrowArray *array = &node->children[i].array;
        if (schema->release) schema->release(schema);
        if (array->release) array->release(array);
    }
    arrow_batch *batch = node->batch;
    tg_release(&batch->rows.values.allocator, node);
    arrow_batch_release(batch);
}

static void release_schema(struct ArrowSchema *self) {
    delete_node(self->private_data);
    self->release = NULL;
}

static void release_array(struct ArrowArray *self) {
    delete_node(self->private_data);
    self->release = NULL;
}

static bool export_schema(arrow_batch *batch, const arrow_column *column, struct ArrowSchema *out) {
    exported *node = new_node(batch, column->child_count);
    if (!node) return false;
    struct ArrowSchema **pointers = (void *)(node->children + node->count);
    bool is_enum = column->layout == ARROW_ENUM;
    *out = (struct ArrowSchema){column->format,
                                column->name,
                                NULL,
                                ARROW_FLAG_NULLABLE,
                                is_enum ? 0 : (int64_t)node->count,
                                pointers,
                                is_enum ? &node->children->schema : NULL,
                                release_schema,
                                node};
    for (size_t i = 0; i < node->count; i++) {
        if (export_schema(batch, &column->children[i], pointers[i] = &node->children[i].schema))
            continue;
        release_schema(out);
        return false;
    }
    return true;
}

static bool export_array(arrow_batch *batch, const arrow_column *column, struct ArrowArray *out) {
    exported *node = new_node(batch, column->child_count);
    if (!node) return false;
    struct ArrowArray **pointers = (void *)(node->children + node->count);
    bool is_enum = column->layout == ARROW_ENUM,
         has_bytes = column->layout == ARROW_TEXT || column->layout == ARROW_BYTES;
    node->buffers[0] = column->nulls ? column->validity.data : NULL;
    node->buffers[1] = column->values.data;
    node->buffers[2] = column->bytes.data;
    *out = (struct ArrowArray){(int64_t)column->length,
                               (int64_t)column->nulls,
                               0,
                               column->layout == ARROW_STRUCT ? 1 : 2 + has_bytes,
                               is_enum ? 0 : (int64_t)node->count,
                               node->buffers,
                               pointers,
                               is_enum ? &node->children->array : NULL,
                               release_array,
                               node};
    for (size_t i = 0; i < node->count; i++) {
        if (export_array(batch, &column->children[i], pointers[i] = &node->children[i].array))
            continue;
        release_array(out);
        return false;
    }
    return true;
}

bool arrow_export_schema(arrow_batch *self, struct ArrowSchema *out) {
    return export_schema(self, &self->rows, out);
}

bool arrow_export_array(arrow_batch *self, struct ArrowArray *out) {
    return export_array(self, &self->rows, out);
}
