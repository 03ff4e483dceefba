#include "base/rg-password-input.h"

#include <string.h>
#include <unistd.h>

GString *rg_password_read_line(int fd, gsize max_bytes) {
  /* Sized so that it never grows, which would leave a copy of the password in freed memory. */
  GString *line = g_string_sized_new(max_bytes + 2);
  char byte;
  gssize count;
  while ((count = read(fd, &byte, 1)) == 1 && byte != '\n' && line->len <= max_bytes + 1)
    g_string_append_c(line, byte);
  if (line->len > 0 && line->str[line->len - 1] == '\r')
    g_string_truncate(line, line->len - 1);
  if (count < 0)
    g_clear_pointer(&line, rg_password_free);
  return line;
}

GString *rg_password_ask(const char *prompt) {
  char *typed = getpass(prompt);
  GString *password = g_string_new(typed);
  if (typed != NULL)
    explicit_bzero(typed, strlen(typed));
  return password;
}

void rg_password_free(GString *password) {
  explicit_bzero(password->str, password->len);
  g_string_free(password, TRUE);
}
