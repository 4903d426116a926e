/* A fuzz target is a file here with a folder of the same name in cases/. */
#pragma once
#include "base/json.h"

#include <stdint.h>

/* Each target defines this. `text` has a NUL after its `length` bytes, and may be changed. */
void fuzz(char *text, gsize length);

/* The call that libFuzzer, or replay.c, makes for each input. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

/* Ends `text` at its first newline, and returns what follows. */
char *fuzz_split(char *text);

/* Asserts that `json` prints as one line that parses again. It may be NULL. */
void fuzz_assert_prints(const cJSON *json);
