// The grammar of blocks, and of scripts, which are any number of statements and blocks:
//
//     block:  [$$] BEGIN step; ... [EXCEPTION WHEN OTHER[S] THEN step; ...] END [$$]
//     step:   block | SET @name = value | statement
//             | IF condition THEN step; ... [ELSEIF condition THEN step; ...] ... [ELSE step; ...] END IF
//
// It finds where statements, values and conditions begin and end, and leaves their syntax to others. It takes
// linear time and raises no error of its own. Free of postgres.h.
#pragma once

#include "kernels/host.h"

#include <optional>
#include <string_view>

namespace feature_ext::dialect {

inline constexpr int deepest_block_nesting = 100;

struct Step;
using Steps = kernels::Vector<Step>;

struct Step {
    enum class Kind { statement, assignment, choice, branch, block };

    Kind kind;
    std::string_view text = {}; // a statement, an assignment's value, or a branch's condition; ELSE has none
    std::string_view variable = {}; // the name that an assignment sets, with its @
    Steps body = {};                // of a block or branch; a choice has its branches here
    Steps handler = {};
    bool has_handler = false;
};

// Every string_view but a fault's message points into the text that was read.
struct Outline {
    struct Fault {
        std::string_view token; // empty at the text's end
        const char *expected;   // nullptr if the nesting is too deep
    };

    Steps steps;
    std::string_view content;                   // from the first token to the end of the last step
    kernels::Vector<std::string_view> comments; // those that start with #, which the SQL lexer does not know
    kernels::Vector<std::string_view> inclusions; // #name and #"name"
    std::optional<Fault> fault;                   // if there is one, the rest is incomplete
};

Outline outline_script(std::string_view text, bool standard_conforming_strings,
                       bool zetasql_comments = false);

// Tells a block from PostgreSQL's BEGIN, which is followed by nothing but a transaction's modes.
bool starts_block(std::string_view text);

// The offset of the semicolon after the block that the text starts with. Without one, or if the block is
// malformed, it is the text's size.
size_t block_size(std::string_view text, bool standard_conforming_strings, bool zetasql_comments = false);

} // namespace feature_ext::dialect
