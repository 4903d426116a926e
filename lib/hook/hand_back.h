/* How a worker says what is left for Claude: in a last line "NEEDS: ...", or in a member NEEDS of its value. What is
 * returned belongs to the caller. */
#pragma once
#include "base/json.h"

/* The schema with that member, or NULL if it has no place for one. */
char *ucx_hand_back_schema(const char *schema);

/* Each takes what is left out of the answer, in place, and returns it; NULL if nothing is. */
char *ucx_hand_back_from_text(char *answer);
char *ucx_hand_back_from_value(cJSON *value);
