/* rg-java-exception.h: turns the text of a Java exception, from a cluster or a gateway, into an error.
 * The text is untrusted: what is returned is valid UTF-8, on one line, and of bounded length. Threads: any. */
#pragma once

#include "base/rg-error.h"
#include "base/rg-slice.h"

G_BEGIN_DECLS

/* Returns: (transfer full): the RG_ERROR for the class, with the message from the stack trace @text. A class without a
 * code of its own becomes RG_ERROR_DO_NOT_RETRY, and its full name starts the message. */
GError *rg_java_exception_to_error(RgSlice class_name, RgSlice text);

/* The same with a given domain and code. */
GError *rg_java_exception_error_new(GQuark domain, int code, RgSlice class_name, RgSlice text);

/* Returns: (transfer full): the first line of @text. */
char *rg_java_exception_line(RgSlice text);

/* For Thrift, whose exceptions have no field for the class. Returns the code of the first known class that @sentence
 * names, or @fallback. Advances @sentence past that class if a message follows it. */
RgErrorCode rg_java_exception_find_class(const char **sentence, RgErrorCode fallback);

G_END_DECLS
