load helpers

setup() {
    scratch_home
}

@test "the validator agrees with the JSON Schema test suite" {
    c_test schema -p /schema/suite
}

@test "a malformed schema, a \$ref loop and a keyword that is not enforced are refused by name" {
    c_test schema -p /schema/refusals
}

@test "a schema is made strict for the wire, unless that would forbid what it asks for" {
    c_test schema -p /schema/wire
}

@test "an answer is unwrapped, loses its stand-in nulls, and is validated as the schema was written" {
    c_test schema -p /schema/answers
}

@test "a runaway pattern fails the answer, and nested choices do not multiply" {
    c_test schema -p /schema/bounds
}

# generated.jsonl holds what pydantic 2.13, zod 4.6 and zod-to-json-schema 3.25 wrote for one field of each kind.
@test "the schemas that pydantic and zod write are taken" {
    make_repo
    start_model
    jq -c '{prompt: .name, schema}' "$UCX_ROOT/tests/schemas/generated.jsonl" >../units
    run -0 ucx-batch --dry-run ../units
    is "${#lines[@]}" "$(wc -l <../units)"
}
