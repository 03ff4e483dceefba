/* The version and the status of the server, which presents itself as a cluster of one. */
#include <sys/utsname.h>

#include "server/rest/rest.pb-c.h"
#include "server/rest/rg-document.h"
#include "server/rest/rg-routes.h"
#include "store/hbase-wire/rg-meta-view.h"

#define REST_VERSION "0.0.3"
#define HBASE_VERSION "2.6.1"
#define SERVER "rowgate/" RG_VERSION

void rg_route_version(RgExchange *self) {
  static const RgDocumentType type = {"Version", &rest__version__descriptor};
  struct utsname system;
  uname(&system);
  if (!rg_exchange_choose_reply(self, RG_METADATA_FORMATS))
    return;
  g_autofree char *os = g_strdup_printf("%s %s", system.sysname, system.machine);
  if (self->reply_format == RG_TEXT) {
    rg_buffer_append_printf(self->call->out,
                            "rest " REST_VERSION " [JVM: none] [OS: %s] [Server: " SERVER
                            "] [Jersey: ] [Version: " HBASE_VERSION "] [Revision: ]\n",
                            os);
    return;
  }
  rg_document_send(self, &type,
                   json_pack("{ss ss ss ss ss ss ss}", "REST", REST_VERSION, "JVM", "none", "OS", os, "Server", SERVER,
                             "Jersey", "", "Version", HBASE_VERSION, "Revision", ""));
}

void rg_route_cluster_version(RgExchange *self) {
  if (!rg_exchange_choose_reply(self, "tjx"))
    return;
  if (self->reply_format == RG_TEXT)
    rg_exchange_send(self, rg_slice_of_text(HBASE_VERSION));
  else
    rg_document_send(self, &(RgDocumentType){.xml_root = "ClusterVersion"},
                     json_pack("{ss}", "Version", HBASE_VERSION));
}

typedef struct {
  json_t *regions;
  json_int_t requests;
} Load;

static void set_number(json_t *object, const char *field, guint64 number) {
  json_object_set_new(object, field, json_integer((json_int_t)number));
}

static void add_region(const RgExchange *self, const RgRegionInfo *region, guint n_families, Load *load) {
  /* These describe HBase's own files. Clients expect to find them. */
  static const char *const zeros[] = {"storefiles",         "memStoreSizeMB",         "storefileIndexSizeKB",
                                      "rootIndexSizeKB",    "totalStaticIndexSizeKB", "totalStaticBloomSizeKB",
                                      "totalCompactingKVs", "currentCompactedKVs"};
  RgSlice name = rg_slice_of_bytes(region->name);
  json_t *object =
      json_pack("{so}", "name",
                self->reply_format == RG_TEXT ? rg_document_new_text(self, name) : rg_document_new_bytes(self, name));
  set_number(object, "stores", n_families);
  set_number(object, "storefileSizeMB", region->size_bytes >> 20);
  set_number(object, "readRequestsCount", region->rows_read);
  set_number(object, "writeRequestsCount", region->rows_written);
  for (gsize i = 0; i < G_N_ELEMENTS(zeros) && self->reply_format != RG_TEXT; i++)
    set_number(object, zeros[i], 0);
  json_array_append_new(load->regions, object);
  load->requests += (json_int_t)(region->rows_read + region->rows_written);
}

/* Tools that check a cluster's health look for this region, which HBase's RPC serves. */
static void add_meta_region(const RgExchange *self, Load *load) {
  g_autoptr(GBytes) name = g_bytes_new_static(RG_META_REGION, strlen(RG_META_REGION));
  add_region(self, &(RgRegionInfo){.name = name}, 1, load);
}

static void add_tables(const RgExchange *self, const GPtrArray *tables, Load *load) {
  for (guint i = 0; i < tables->len; i++) {
    const RgSchema *schema = tables->pdata[i];
    /* It may have been deleted since it was listed. */
    g_autoptr(GPtrArray) regions = rg_store_list_regions(self->call->store, rg_slice_of_text(schema->name), NULL);
    /* A cluster may refuse this, and the regions are then shown with no stores. */
    g_autoptr(RgSchema) full = rg_store_describe_table(self->call->store, rg_slice_of_text(schema->name), NULL);
    for (guint j = 0; schema->enabled && regions != NULL && j < regions->len; j++)
      add_region(self, regions->pdata[j], full ? full->families->len : 0, load);
  }
}

/* Appends the name of @object, each of its numbers on a line, and then its regions in the same way. */
static void describe_load(json_t *object, int indent, GString *text) {
  g_string_append_printf(text, "%*s%s\n", indent, "", json_string_value(json_object_get(object, "name")));
  const char *field;
  json_t *value;
  json_object_foreach(object, field, value) {
    if (json_is_integer(value))
      g_string_append_printf(text, "%*s%s=%" JSON_INTEGER_FORMAT "\n", indent + 4, "", field,
                             json_integer_value(value));
    for (gsize i = 0; i < json_array_size(value); i++)
      describe_load(json_array_get(value, i), indent + 4, text);
  }
}

static void send_status(RgExchange *self, json_t *node, const Load *load) {
  static const RgDocumentType type = {"ClusterStatus", &rest__storage_cluster_status__descriptor};
  gsize n_regions = json_array_size(load->regions);
  if (self->reply_format == RG_TEXT) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "1 live servers, 0 dead servers, %zu.0000 average load\n\n1 live servers\n", n_regions);
    describe_load(node, 4, text);
    rg_exchange_send(self, rg_slice_of_string(text));
    return;
  }
  json_t *status = self->reply_format == RG_XML ? json_pack("{s{} s{sO}}", "DeadNodes", "LiveNodes", "Node", node)
                                                : json_pack("{s[O] s[]}", "LiveNodes", node, "DeadNodes");
  set_number(status, "regions", n_regions);
  set_number(status, "requests", (guint64)load->requests);
  json_object_set_new(status, "averageLoad", json_real((double)n_regions));
  rg_document_send(self, &type, status);
}

void rg_route_cluster_status(RgExchange *self) {
  if (!rg_exchange_choose_reply(self, RG_METADATA_FORMATS))
    return;
  g_autoptr(RgStoreStatus) store = rg_store_get_status(self->call->store, &self->error);
  g_autoptr(GPtrArray) tables = store ? rg_store_list_tables_in_brief(self->call->store, &self->error) : NULL;
  if (tables == NULL)
    return;
  Load load = {json_array(), 0};
  add_tables(self, tables, &load);
  add_meta_region(self, &load);
  g_autofree char *location = rg_address_show(self->call->local);
  g_autoptr(json_t) node = json_pack("{ss}", "name", location);
  set_number(node, "startCode", (guint64)self->rest->started_ms);
  set_number(node, "requests", (guint64)load.requests);
  set_number(node, "heapSizeMB", (store->memtable_bytes + store->cache_bytes) >> 20);
  set_number(node, "maxHeapSizeMB", store->memory_budget_bytes >> 20);
  json_object_set_new(node, "Region", load.regions);
  send_status(self, node, &load);
}
