/* The namespace routes, and the lists of tables and namespaces. */
#include "server/rest/rest.pb-c.h"
#include "server/rest/rg-document.h"
#include "server/rest/rg-routes.h"

static const RgDocumentType properties_type = {"NamespaceProperties", &rest__namespace_properties__descriptor};

/* ---- Lists ---- */

/* Takes ownership of @names. In JSON and XML each name is an @item: a string, or with @as_objects {"name": ...}. */
static void send_names(RgExchange *self, json_t *names, const RgDocumentType *type, const char *item,
                       gboolean as_objects) {
  for (gsize i = 0; i < json_array_size(names); i++) {
    json_t *name = json_array_get(names, i);
    if (self->reply_format == RG_TEXT) {
      rg_exchange_send(self, rg_slice_of_json(name));
      rg_exchange_send(self, rg_slice_of_text("\n"));
    } else if (as_objects && self->reply_format != RG_PROTOBUF) {
      json_array_set_new(names, i, json_pack("{sO}", "name", name));
    }
  }
  if (self->reply_format == RG_TEXT)
    json_decref(names);
  else
    rg_document_send(self, type, json_pack("{so}", item, names));
}

/* Lists all tables or, if @space is set, only its tables, without the namespace prefix. */
static void list_tables(RgExchange *self, const RgNamespace *space) {
  if (!rg_exchange_choose_reply(self, RG_METADATA_FORMATS))
    return;
  g_autoptr(GPtrArray) tables = rg_store_list_tables_in_brief(self->call->store, &self->error);
  if (tables == NULL)
    return;
  json_t *names = json_array();
  for (guint i = 0; i < tables->len; i++) {
    const char *name = ((const RgSchema *)tables->pdata[i])->name;
    if (space == NULL)
      json_array_append_new(names, rg_document_new_text(self, rg_slice_of_text(name)));
    else if (rg_slice_is(rg_table_name_namespace(name), space->name))
      json_array_append_new(names, rg_document_new_text(self, rg_table_name_qualifier(name)));
  }
  send_names(self, names, &(RgDocumentType){"TableList", &rest__table_list__descriptor}, "table", TRUE);
}

void rg_route_list_tables(RgExchange *self) {
  list_tables(self, NULL);
}

void rg_route_list_namespace_tables(RgExchange *self) {
  g_autoptr(RgNamespace) space =
      rg_store_describe_namespace_in_brief(self->call->store, rg_exchange_unescape(self, self->path[1]), &self->error);
  if (space != NULL)
    list_tables(self, space);
}

void rg_route_list_namespaces(RgExchange *self) {
  if (!rg_exchange_choose_reply(self, RG_METADATA_FORMATS))
    return;
  g_autoptr(GPtrArray) spaces = rg_store_list_namespaces(self->call->store, &self->error);
  if (spaces == NULL)
    return;
  json_t *names = json_array();
  for (guint i = 0; i < spaces->len; i++)
    json_array_append_new(names, rg_document_new_text(self, rg_slice_of_text(((RgNamespace *)spaces->pdata[i])->name)));
  send_names(self, names, &(RgDocumentType){"Namespaces", &rest__namespaces__descriptor}, "Namespace", FALSE);
}

/* ---- One namespace. XML has its properties as <entry><key/><value/></entry>. ---- */

static json_t *entries_of(json_t *properties) {
  json_t *entries = json_array();
  const char *key;
  json_t *value;
  json_object_foreach(properties, key, value) {
    json_array_append_new(entries, json_pack("{s[s]s[O]}", "key", key, "value", value));
  }
  return json_pack("{so}", "entry", entries);
}

void rg_route_get_namespace(RgExchange *self) {
  g_autoptr(RgNamespace) space =
      rg_store_describe_namespace(self->call->store, rg_exchange_unescape(self, self->path[1]), &self->error);
  if (space == NULL || !rg_exchange_choose_reply(self, RG_METADATA_FORMATS))
    return;
  g_autoptr(json_t) properties = json_object();
  rg_document_add_settings(self, properties, space->configuration);
  if (self->reply_format == RG_TEXT) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "{NAME => '%s'", space->name);
    rg_document_describe_fields(properties, text);
    rg_exchange_send(self, rg_slice_of_string(g_string_append_c(text, '}')));
    return;
  }
  json_t *shown = json_object_size(properties) == 0 ? json_null()
                  : self->reply_format == RG_XML    ? entries_of(properties)
                                                    : json_incref(properties);
  rg_document_send(self, &properties_type, json_pack("{so}", "properties", shown));
}

static void read_entries(RgExchange *self, json_t *entries, RgSettings *settings) {
  rg_document_check_settings(self, rg_document_count(entries));
  for (gsize i = 0; i < rg_document_count(entries) && rg_exchange_ok(self); i++) {
    RgSlice key = rg_document_text_at(self, rg_document_item(entries, i), "key");
    RgSlice value = rg_document_text_at(self, rg_document_item(entries, i), "value");
    if (key.len == 0 || !rg_slice_is_set(value))
      rg_exchange_fail(self, 400, "Each entry needs a key and a value");
    else
      rg_settings_set(settings, key, value);
  }
}

/* Returns: (transfer full): what the path and the body describe, or NULL. */
static RgNamespace *read_namespace(RgExchange *self) {
  static const char *const fields[] = {"properties", NULL};
  g_autoptr(RgNamespace) space = rg_namespace_new(rg_exchange_unescape(self, self->path[1]), &self->error);
  g_autoptr(json_t) document = space ? rg_document_read(self, &properties_type, NULL) : NULL;
  if (document == NULL || !rg_document_check_object(self, document, "A namespace", fields))
    return NULL;
  json_t *properties = json_object_get(document, "properties");
  if (self->body_format == RG_XML)
    read_entries(self, json_object_get(rg_document_item(properties, 0), "entry"), space->configuration);
  else if (properties != NULL && !json_is_null(properties) &&
           rg_document_check_object(self, properties, "properties", NULL))
    rg_document_read_settings(self, properties, NULL, space->configuration);
  return rg_exchange_ok(self) ? g_steal_pointer(&space) : NULL;
}

void rg_route_create_namespace(RgExchange *self) {
  g_autoptr(RgNamespace) space = read_namespace(self);
  if (space != NULL && rg_store_create_namespace(self->call->store, space, &self->error))
    rg_exchange_created(self, "");
}

void rg_route_replace_namespace(RgExchange *self) {
  g_autoptr(RgNamespace) space = read_namespace(self);
  if (space != NULL && rg_store_replace_namespace(self->call->store, space, &self->error)) {
    g_autofree char *url = rg_exchange_url(self, "");
    self->reply->content_type = "text/plain";
    rg_exchange_send(self, rg_slice_of_text(url));
  } else if (space != NULL && g_error_matches(self->error, RG_ERROR, RG_ERROR_NAMESPACE_NOT_FOUND)) {
    g_clear_error(&self->error);
    rg_exchange_fail(self, 403, "The namespace %s does not exist; create it with POST", space->name);
  }
}

void rg_route_delete_namespace(RgExchange *self) {
  rg_store_delete_namespace(self->call->store, rg_exchange_unescape(self, self->path[1]), &self->error);
  if (g_error_matches(self->error, RG_ERROR, RG_ERROR_CONSTRAINT)) { /* it is reserved or has tables: HBase's status */
    self->error->domain = RG_HTTP_ERROR;
    self->error->code = 503;
  }
}
