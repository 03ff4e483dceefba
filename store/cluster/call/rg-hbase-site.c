#include "store/cluster/call/rg-hbase-site.h"

#include <errno.h>
#include <fcntl.h>
#include <libxml/parser.h>
#include <libxml/xinclude.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/rg-slice.h"

enum { MAX_FILE_BYTES = 4 * 1024 * 1024, MAX_EXPANSIONS = 20 /* Hadoop's */ };
enum { XML_OPTIONS = XML_PARSE_NONET | XML_PARSE_NOENT | XML_PARSE_NOXINCNODE };

#define refuse(error, ...) rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, __VA_ARGS__)

struct RgHBaseSite {
  GStringChunk *texts;
  GHashTable *values; /* by name; both are in @texts */
  GHashTable *final_names;
  GError *fault; /* the first */
};

static GError **first_fault(RgHBaseSite *self) {
  return self->fault ? NULL : &self->fault;
}

/* ---- The file ---- */

static gboolean is_element(const xmlNode *node, const char *name) {
  return node->type == XML_ELEMENT_NODE && g_str_equal(node->name, name);
}

/* A part of a property is a child, or an attribute. Returns: (transfer none) (nullable) */
static char *read_part(RgHBaseSite *self, const xmlNode *property, const char *name) {
  const xmlNode *child = property->children;
  while (child != NULL && !is_element(child, name))
    child = child->next;
  xmlChar *text = child ? xmlNodeGetContent(child) : xmlGetProp(property, (const xmlChar *)name);
  char *kept = text ? g_string_chunk_insert(self->texts, g_strstrip((char *)text)) : NULL;
  xmlFree(text);
  return kept;
}

static void read_properties(RgHBaseSite *self, const xmlNode *configuration) {
  for (const xmlNode *node = configuration->children; node != NULL; node = node->next) {
    if (is_element(node, "configuration")) /* of an included file */
      read_properties(self, node);
    char *name = is_element(node, "property") ? read_part(self, node, "name") : NULL;
    if (name == NULL || g_hash_table_contains(self->final_names, name))
      continue;
    g_hash_table_insert(self->values, name, read_part(self, node, "value"));
    if (g_strcmp0(read_part(self, node, "final"), "true") == 0)
      g_hash_table_add(self->final_names, name);
  }
}

/* Only the message's first line is kept. The others may quote the file, which may hold a password. */
static void on_xml_error(void *data, const xmlError *problem) {
  RgHBaseSite *self = data;
  if (problem->level >= XML_ERR_ERROR)
    g_set_error(first_fault(self), RG_ERROR, RG_ERROR_ILLEGAL_ARGUMENT, "Line %d cannot be read as XML: %.*s",
                problem->line, (int)strcspn(problem->message, "\n"), problem->message);
}

static gboolean parse(RgHBaseSite *self, int fd, const char *path, GError **error) {
  struct stat info;
  if (fstat(fd, &info) != 0 || S_ISDIR(info.st_mode) || info.st_size > MAX_FILE_BYTES)
    return refuse(error, "This is not a file of at most %d MiB", MAX_FILE_BYTES >> 20);
  g_autofree char *base = g_uri_escape_string(path, "/", FALSE);
  xmlSetStructuredErrorFunc(self, (xmlStructuredErrorFunc)on_xml_error);
  xmlDoc *document = xmlReadFd(fd, base, NULL, XML_OPTIONS);
  if (document != NULL)
    xmlXIncludeProcessFlags(document, XML_OPTIONS);
  xmlSetStructuredErrorFunc(NULL, NULL);
  const xmlNode *root = document ? xmlDocGetRootElement(document) : NULL;
  gboolean is_configuration = root != NULL && is_element(root, "configuration");
  if (is_configuration)
    read_properties(self, root);
  xmlFreeDoc(document);
  return rg_hbase_site_check(self, error) &&
         (is_configuration || refuse(error, "The root element is not <configuration>"));
}

RgHBaseSite *rg_hbase_site_read(const char *path, GError **error) {
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) {
    g_set_error(error, RG_ERROR, RG_ERROR_ILLEGAL_ARGUMENT, "Cannot read it: %s", g_strerror(errno));
    return NULL;
  }
  g_autoptr(RgHBaseSite) self = g_new0(RgHBaseSite, 1);
  self->texts = g_string_chunk_new(4096);
  self->values = g_hash_table_new(g_str_hash, g_str_equal);
  self->final_names = g_hash_table_new(g_str_hash, g_str_equal);
  gboolean is_parsed = parse(self, fd, path, error);
  close(fd);
  return is_parsed ? g_steal_pointer(&self) : NULL;
}

void rg_hbase_site_free(RgHBaseSite *self) {
  g_hash_table_unref(self->final_names);
  g_hash_table_unref(self->values);
  g_string_chunk_free(self->texts);
  g_clear_error(&self->fault);
  g_free(self);
}

/* ---- Values ---- */

/* Returns: (transfer none) (nullable). A variable may have a default, as in ${env.NAME:-default}. */
static const char *find_variable(const RgHBaseSite *self, char *name) {
  if (!g_str_has_prefix(name, "env."))
    return g_hash_table_lookup(self->values, name);
  char *fallback = strstr(name, ":-");
  if (fallback != NULL)
    *fallback = '\0';
  const char *value = g_getenv(name + strlen("env."));
  return fallback != NULL && (value == NULL || *value == '\0') ? fallback + strlen(":-") : value;
}

static gboolean expand(const RgHBaseSite *self, GString *value) {
  const char *start;
  for (guint i = 0; (start = g_strrstr(value->str, "${")) != NULL; i++) {
    const char *end = strchr(start, '}');
    g_autofree char *name = end ? g_strndup(start + 2, (gsize)(end - start - 2)) : NULL;
    const char *replacement = name ? find_variable(self, name) : NULL;
    if (replacement == NULL || i == MAX_EXPANSIONS)
      return FALSE;
    gssize at = start - value->str;
    g_string_insert(g_string_erase(value, at, end + 1 - start), at, replacement);
  }
  return TRUE;
}

const char *rg_hbase_site_get(RgHBaseSite *self, const char *name, const char *fallback) {
  g_autoptr(GString) value = g_string_new(g_hash_table_lookup(self->values, name));
  if (!expand(self, value))
    rg_hbase_site_refuse(self, name, "only variables that this file or the environment defines");
  return value->len > 0 ? g_string_chunk_insert(self->texts, value->str) : fallback;
}

gboolean rg_hbase_site_get_switch(RgHBaseSite *self, const char *name) {
  const char *value = rg_hbase_site_get(self, name, "false");
  gboolean is_on = g_ascii_strcasecmp(value, "true") == 0;
  if (!is_on && g_ascii_strcasecmp(value, "false") != 0)
    rg_hbase_site_refuse(self, name, "true or false");
  return is_on;
}

void rg_hbase_site_refuse(RgHBaseSite *self, const char *name, const char *wanted) {
  g_autofree char *shown = rg_slice_show(rg_slice_of_text(g_hash_table_lookup(self->values, name)));
  g_set_error(first_fault(self), RG_ERROR, RG_ERROR_ILLEGAL_ARGUMENT, "%s is '%s', but takes %s", name, shown, wanted);
}

gboolean rg_hbase_site_check(RgHBaseSite *self, GError **error) {
  return self->fault == NULL || rg_fail_with(error, g_error_copy(self->fault));
}
