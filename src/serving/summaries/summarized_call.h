// Window calls that the summaries of an event index can answer for a request.
#pragma once

#include "index/entity/measure.h"
#include "serving/rewrite/frames.h"

namespace feature_ext::serving {

// A measure of one frame. A request's plan takes its count and its result as two parameters.
struct FrameMeasure {
    size_t measure;
    size_t frame;
    Oid type; // of the result
    // For frequencies, the aggregate that makes the result from the values, and where it takes each of them.
    // If `takes_rows`, its first argument is the number of the value's rows. All others are constants.
    const WindowFunc *aggregate = nullptr;
    int value_argument = 0;
    bool takes_rows = false;

    int first_parameter = 0;
};

struct SummarizedMeasure {
    index::MeasureDefinition definition;
    // The value and conditions for the request's own row, as expressions of its parameters.
    Node *own_value;
    List *own_conditions;
};

// An expression that takes the place of a window call.
struct CallReplacement {
    int call; // the call's position among all window calls of the FROM chain
    Node *value;
};

// The calls that one index answers.
struct SummarizedCalls {
    Oid index;
    bool lacks_btree; // no btree finds an entity's rows
    List *entity;     // the entity's keys, as expressions of the request's parameters
    Node *time;       // the request's time, in the same form
    Vector<SummarizedMeasure> measures;
    Vector<RequestFrame> frames;
    Vector<FrameMeasure> results;
    Vector<CallReplacement> replacements;
};

// Finds the calls that each event index can answer. `parameters` is the number of the request's parameters,
// and grows by those that the replacements read.
Vector<SummarizedCalls> find_summarized_calls(Query *query, bool is_instant, int &parameters);

// What an event index must have to answer a call. The expressions read the first table as varno 1.
struct IndexNeeds {
    List *entity;
    Node *time;
    List *read;
};

// The needs of each call that the summaries of some index could answer.
Vector<IndexNeeds> find_index_needs(Query *query, bool is_instant);

// Applies the replacements. `query` must be a copy of the one that find_summarized_calls was given.
void replace_calls(Query *query, std::span<const CallReplacement> replacements);

} // namespace feature_ext::serving
