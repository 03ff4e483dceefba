#include "store/leveldb/rg-local-store-private.h"

GPtrArray *rg_local_list_namespaces(RgStore *store, GError **error G_GNUC_UNUSED) {
  RgCatalog *catalog = rg_local(store)->catalog;
  g_autoptr(GPtrArray) names = rg_catalog_list_names(catalog, RG_ENTRY_NAMESPACE);
  GPtrArray *spaces = g_ptr_array_new_with_free_func((GDestroyNotify)rg_namespace_free);
  for (guint i = 0; i < names->len; i++) {
    RgNamespace *space = rg_catalog_find_namespace(catalog, rg_slice_of_text(names->pdata[i]));
    if (space != NULL)
      g_ptr_array_add(spaces, space);
  }
  return spaces;
}

static gboolean commit(RgStore *store, RgChangeKind kind, const char *name, const RgNamespace *space, GError **error) {
  return rg_local_check_primary(rg_local(store), error) &&
         rg_catalog_commit_namespace(rg_local(store)->catalog, &(RgChange){kind, .name = name, .space = space}, error);
}

gboolean rg_local_create_namespace(RgStore *store, const RgNamespace *space, GError **error) {
  RgCatalog *catalog = rg_local(store)->catalog;
  RG_HOLD(rg_catalog_lock(catalog));
  g_autoptr(RgNamespace) existing = rg_catalog_find_namespace(catalog, rg_slice_of_text(space->name));
  if (existing != NULL)
    return rg_fail(error, RG_ERROR_NAMESPACE_EXISTS, "%s: the namespace already exists", space->name);
  return commit(store, RG_CHANGE_CREATE_NAMESPACE, space->name, space, error);
}

gboolean rg_local_replace_namespace(RgStore *store, const RgNamespace *space, GError **error) {
  RgCatalog *catalog = rg_local(store)->catalog;
  RG_HOLD(rg_catalog_lock(catalog));
  g_autoptr(RgNamespace) existing = rg_store_describe_namespace(store, rg_slice_of_text(space->name), error);
  return existing != NULL && commit(store, RG_CHANGE_ALTER_NAMESPACE, space->name, space, error);
}

gboolean rg_local_delete_namespace(RgStore *store, const char *name, GError **error) {
  if (g_str_equal(name, RG_DEFAULT_NAMESPACE) || g_str_equal(name, RG_SYSTEM_NAMESPACE))
    return rg_fail(error, RG_ERROR_CONSTRAINT, "Reserved namespace %s cannot be removed.", name);
  RgCatalog *catalog = rg_local(store)->catalog;
  RG_HOLD(rg_catalog_lock(catalog));
  g_autoptr(GPtrArray) tables = rg_catalog_list_names(catalog, RG_ENTRY_TABLE);
  guint n_tables = 0;
  for (guint i = 0; i < tables->len; i++)
    n_tables += rg_slice_equal(rg_table_name_namespace(tables->pdata[i]), rg_slice_of_text(name));
  if (n_tables > 0)
    return rg_fail(error, RG_ERROR_CONSTRAINT, "Only empty namespaces can be removed. Namespace %s has %u tables", name,
                   n_tables);
  return commit(store, RG_CHANGE_DROP_NAMESPACE, name, NULL, error);
}
