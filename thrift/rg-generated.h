/* rg-generated.h: the structs that Thrift's compiler makes from our IDL (Hb1*, Hb2*, Adm*), and their encoding.
 *
 * Schemas, regions and status are encoded through these objects. Rows are not: an object for each cell costs fifty
 * times as much as the inline reader and writer.
 *
 * In them an unset binary or string is NULL, and a struct, list or map is never NULL. An optional field is written
 * only if its `__isset_` flag is. Maps are written in the order of their keys.
 * Threads: an object serves one at a time. */
#pragma once

#include <thrift/c_glib/thrift_struct.h>

#include "thrift/rg-wire-reader.h"
#include "thrift/rg-wire-writer.h"

G_BEGIN_DECLS

/* The generated headers lack `extern "C"`, so they are included inside G_BEGIN_DECLS. */
#include "thrift/generated/adm_admin_types.h"
#include "thrift/generated/hb1_hbase1_types.h"
#include "thrift/generated/hb2_hbase2_types.h"

/* Every container element becomes a heap object, so their total in one struct is limited. */
enum { RG_GENERATED_MAX_ELEMENTS = 100000 };
#define RG_GENERATED_TOO_MANY "has more than 100,000 elements in its descriptors"

/* Reads one struct. A missing required field is an error too; the domain is THRIFT_PROTOCOL_ERROR.
 * Returns: (transfer full): an object of @type, such as HB2_TYPE_T_TABLE_NAME. */
gpointer rg_generated_read(RgWireReader *in, GType type, GError **error);

/* Writes @object as one struct. */
void rg_generated_write(RgWireWriter *out, gpointer object);

/* Returns: (transfer full): a copy of the bytes, for a binary field. */
GByteArray *rg_slice_to_array(RgSlice bytes);

/* Returns: (transfer none): the bytes of a binary field; unset if @array is NULL. */
RgSlice rg_slice_of_array(const GByteArray *array);

/* For `RG_AUTO_OBJECT Hb2TTableName *name = ...`: the generated types have no g_autoptr(). */
#define RG_AUTO_OBJECT __attribute__((cleanup(rg_generated_clear)))
void rg_generated_clear(void *object_pointer);

G_END_DECLS
