/* A table's schema and regions. */
#include "server/rest/rest.pb-c.h"
#include "server/rest/rg-document.h"
#include "server/rest/rg-routes.h"

static const RgDocumentType schema_type = {"TableSchema", &rest__table_schema__descriptor};

static RgSchema *describe_table(RgExchange *self) {
  return rg_store_describe_table(self->call->store, self->table, &self->error);
}

static gboolean change_table(RgExchange *self, RgTableChange change) {
  return rg_store_change_table(self->call->store, self->table, &change, &self->error);
}

/* Clears the exchange's error if it has @code. Returns whether it did. */
static gboolean clear_error_if(RgExchange *self, RgErrorCode code) {
  if (!g_error_matches(self->error, RG_ERROR, (gint)code))
    return FALSE;
  g_clear_error(&self->error);
  return TRUE;
}

void rg_route_table_exists(RgExchange *self) {
  g_autoptr(RgSchema) schema G_GNUC_UNUSED =
      rg_store_describe_table_in_brief(self->call->store, self->table, &self->error);
}

void rg_route_delete_table(RgExchange *self) {
  if (change_table(self, (RgTableChange){.action = RG_TABLE_DISABLE}) ||
      clear_error_if(self, RG_ERROR_TABLE_NOT_ENABLED))
    change_table(self, (RgTableChange){.action = RG_TABLE_DELETE});
}

/* ---- Showing a schema ---- */

static json_t *named_object(const RgExchange *self, const char *name) {
  return json_pack("{so}", "name", rg_document_new_text(self, rg_slice_of_text(name)));
}

static void describe_object(json_t *object, GString *text) {
  g_string_append_printf(text, "{ NAME => '%s'", json_string_value(json_object_get(object, "name")));
  json_object_del(object, "name");
  rg_document_describe_fields(object, text);
}

static void send_schema_as_text(RgExchange *self, json_t *table) {
  g_autoptr(GString) text = g_string_new(NULL);
  describe_object(table, text);
  g_string_append(text, ", COLUMNS => [");
  json_t *families = json_object_get(table, "ColumnSchema");
  for (gsize i = 0; i < json_array_size(families); i++) {
    describe_object(json_array_get(families, i), g_string_append(text, i > 0 ? ", " : " "));
    g_string_append(text, " }");
  }
  rg_exchange_send(self, rg_slice_of_string(g_string_append(text, " ] }\n")));
}

void rg_route_get_schema(RgExchange *self) {
  g_autoptr(RgSchema) schema = describe_table(self);
  if (schema == NULL || !rg_exchange_choose_reply(self, RG_METADATA_FORMATS))
    return;
  g_autoptr(json_t) table = named_object(self, schema->name);
  json_t *families = json_array();
  json_object_set_new(table, "ColumnSchema", families);
  json_object_set_new(table, "IS_META", json_string("false"));
  rg_document_add_settings(self, table, schema->attributes);
  for (guint i = 0; i < schema->families->len; i++) {
    const RgFamily *family = schema->families->pdata[i];
    json_array_append_new(families, named_object(self, family->name));
    rg_document_add_settings(self, json_array_get(families, i), family->attributes);
  }
  if (self->reply_format == RG_TEXT)
    send_schema_as_text(self, table);
  else
    rg_document_send(self, &schema_type, g_steal_pointer(&table));
}

/* ---- Changing a schema ---- */

static const char *const not_settings[] = {"name", "@name", "ColumnSchema", "IS_META", "$", NULL};

static void read_family(RgExchange *self, json_t *object, RgSchema *schema) {
  if (!rg_document_check_object(self, object, "A ColumnSchema", NULL))
    return;
  RgSlice name = rg_document_text_at(self, object, json_object_get(object, "name") ? "name" : "@name");
  if (!rg_slice_is_set(name))
    rg_exchange_fail(self, 400, "Each ColumnSchema needs a name");
  /* HBase accepts a family written as `f:`. */
  if (name.len > 1 && name.data[name.len - 1] == ':')
    name.len--;
  RgFamily *family = rg_exchange_ok(self) ? rg_family_new(name, &self->error) : NULL;
  if (family != NULL && rg_schema_add_family(schema, family, &self->error))
    rg_document_read_settings(self, object, not_settings, family->attributes);
}

/* Returns: (transfer full): what the path and the body describe, or NULL. */
static RgSchema *read_schema(RgExchange *self) {
  g_autoptr(RgSchema) schema = rg_schema_new(self->table, &self->error);
  g_autoptr(json_t) document = schema ? rg_document_read(self, &schema_type, NULL) : NULL;
  if (document == NULL)
    return NULL;
  rg_document_read_settings(self, document, not_settings, schema->attributes);
  json_t *families = json_object_get(document, "ColumnSchema");
  if (rg_document_count(families) > RG_MAX_FAMILIES)
    rg_exchange_fail(self, 400, "The table has more than the limit of %d families", RG_MAX_FAMILIES);
  for (gsize i = 0; i < rg_document_count(families) && rg_exchange_ok(self); i++)
    read_family(self, rg_document_item(families, i), schema);
  return rg_exchange_ok(self) ? g_steal_pointer(&schema) : NULL;
}

/* Checks the schema that @given would make of @old, so that a mistake changes nothing. */
static gboolean check_update(RgExchange *self, const RgSchema *given, const RgSchema *old) {
  g_autoptr(RgSchema) merged = rg_schema_copy(given);
  rg_settings_set_all(merged->attributes, old->attributes);
  rg_settings_set_all(merged->attributes, given->attributes);
  for (guint i = 0; i < old->families->len; i++)
    rg_schema_add_family(merged, rg_family_copy(old->families->pdata[i]), NULL);
  return rg_schema_check(merged, &self->error);
}

/* Changes only what @given names. Replacing the whole schema would undo what other clients change meanwhile. */
static void update_schema(RgExchange *self, const RgSchema *given, const RgSchema *old) {
  if (!check_update(self, given, old))
    return;
  for (guint i = 0; i < given->families->len && rg_exchange_ok(self); i++) {
    const RgFamily *family = given->families->pdata[i];
    gboolean exists = rg_schema_find_family(old, rg_slice_of_text(family->name)) != NULL;
    change_table(self,
                 (RgTableChange){.action = exists ? RG_TABLE_REPLACE_FAMILY : RG_TABLE_ADD_FAMILY, .family = family});
  }
  if (rg_settings_count(given->attributes) > 0 && rg_exchange_ok(self))
    change_table(self, (RgTableChange){.action = RG_TABLE_SET_ATTRIBUTES, .schema = given});
}

void rg_route_put_schema(RgExchange *self) {
  g_autoptr(RgSchema) schema = read_schema(self);
  g_autoptr(RgSchema) old = schema ? describe_table(self) : NULL;
  if (old != NULL && rg_exchange_method_is(self, "POST")) {
    update_schema(self, schema, old);
    return;
  }
  if (old != NULL)
    change_table(self, (RgTableChange){.action = RG_TABLE_REPLACE_SCHEMA, .schema = schema});
  else if (clear_error_if(self, RG_ERROR_TABLE_NOT_FOUND))
    rg_store_create_table(self->call->store, schema, NULL, 0, &self->error);
  if (rg_exchange_ok(self))
    rg_exchange_created(self, "");
}

/* ---- Regions ---- */

/* A region of this server is where the client reached it, by the name that it used. */
static char *location_of(const RgExchange *self, const RgRegionInfo *region) {
  if (region->host != NULL)
    return g_strdup_printf("%s:%u", region->host, region->port);
  g_autofree char *host = rg_slice_show(rg_http_request_header(self->request, "Host"));
  g_autofree char *port = g_strdup_printf(":%u", self->call->local->port);
  return g_str_has_suffix(host, port) ? g_steal_pointer(&host) : rg_address_show(self->call->local);
}

static void describe_region(const RgExchange *self, const RgRegionInfo *region, GString *text) {
  g_autofree char *location = location_of(self, region);
  rg_slice_append_escaped(rg_slice_of_bytes(region->name), text);
  g_string_append_printf(text, " [\n  id=%" G_GINT64_FORMAT "\n  startKey='", region->id);
  rg_slice_append_escaped(rg_slice_of_bytes(region->start), text);
  rg_slice_append_escaped(rg_slice_of_bytes(region->end), g_string_append(text, "'\n  endKey='"));
  g_string_append_printf(text, "'\n  location='%s'\n]\n\n", location);
}

static json_t *region_object(const RgExchange *self, const RgRegionInfo *region) {
  g_autofree char *location = location_of(self, region);
  /* As in HBase, the name is text, with U+FFFD for bytes that are not. */
  g_autofree char *name =
      g_utf8_make_valid(g_bytes_get_data(region->name, NULL), (gssize)g_bytes_get_size(region->name));
  /* HBase's Java client derives a start key from the name, so the exact key must come after it. */
  return json_pack("{so sI so so ss}", "name", rg_document_new_text(self, rg_slice_of_text(name)), "id",
                   (json_int_t)region->id, "startKey", rg_document_new_bytes(self, rg_slice_of_bytes(region->start)),
                   "endKey", rg_document_new_bytes(self, rg_slice_of_bytes(region->end)), "location", location);
}

void rg_route_list_regions(RgExchange *self) {
  static const RgDocumentType type = {"TableInfo", &rest__table_info__descriptor};
  g_autoptr(GPtrArray) regions = rg_store_list_regions(self->call->store, self->table, &self->error);
  if (regions == NULL || !rg_exchange_choose_reply(self, RG_METADATA_FORMATS))
    return;
  if (self->reply_format == RG_TEXT) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < regions->len; i++)
      describe_region(self, regions->pdata[i], text);
    rg_exchange_send(self, rg_slice_of_string(text));
    return;
  }
  json_t *list = json_array();
  for (guint i = 0; i < regions->len; i++)
    json_array_append_new(list, region_object(self, regions->pdata[i]));
  g_autofree char *name = rg_table_name_parse(self->table, NULL);
  json_t *table = named_object(self, name);
  json_object_set_new(table, "Region", list);
  rg_document_send(self, &type, table);
}
