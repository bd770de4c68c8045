// Just enough JSON to walk a manifest in place. A value is a pointer to its first character,
// and NULL is a missing one, which every function accepts.

#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static const char *json_trim(const char *text) { return text + strspn(text, " \t\r\n,:"); }

// The first item of an array, or the first key of an object.
static const char *json_first(const char *value) {
  if (!value || !(value = strpbrk(value, "[{"))) return NULL;
  value = json_trim(value + 1);
  return strchr("]}", *value) ? NULL : value;
}

// The item, key or member value that follows `value`.
static const char *json_next(const char *value) {
  if (!value) return NULL;
  int depth = 0;
  for (bool quoted = false; *value; value++) {
    if (quoted && *value == '\\' && value[1]) value++;
    else if (*value == '"') quoted = !quoted;
    else if (quoted) continue;
    else if (strchr("[{", *value)) depth++;
    else if (strchr("]}", *value) && depth-- == 0) return NULL;
    else if (strchr(",:", *value) && depth == 0) return json_trim(value);
  }
  return NULL;
}

// Whether `value` is this string, which must need no escapes.
static bool json_is(const char *value, const char *text) {
  size_t length = strlen(text);
  return value && *value == '"' && !strncmp(value + 1, text, length) && value[length + 1] == '"';
}

static const char *json_get(const char *object, const char *name) {
  const char *key = json_first(object);
  while (key && !json_is(key, name)) key = json_next(json_next(key));
  return json_next(key);
}

// A member that is a count or an index, or -1.
static long json_count(const char *object, const char *name) {
  const char *value = json_get(object, name);
  return value ? strtol(value, NULL, 10) : -1;
}
