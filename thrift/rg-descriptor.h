/* rg-descriptor.h: a Thrift 2 descriptor holds most settings twice: as a typed field (maxVersions) and as a text
 * attribute (VERSIONS). These functions copy one form to the other, so that other code need only handle the attributes.
 * Threads: any, each on its own object. */
#pragma once

#include "thrift/rg-generated.h"

G_BEGIN_DECLS

/* Call after decoding: each typed field that is set overwrites its attribute. An unknown enum value counts as unset. */
void rg_family_descriptor_to_attributes(Hb2TColumnFamilyDescriptor *self);
void rg_table_descriptor_to_attributes(Hb2TTableDescriptor *self); /* its families too */

/* Call before encoding: sets every typed field from its attribute or HBase's default, and the `__isset_` flags of the
 * lists and maps. A field stays unset if its enum has no such name, as for the codec LZMA. */
void rg_family_descriptor_from_attributes(Hb2TColumnFamilyDescriptor *self);
void rg_table_descriptor_from_attributes(Hb2TTableDescriptor *self); /* its families too */

G_END_DECLS
