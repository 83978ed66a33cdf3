// The dictionaries of the columns outside the key. They last for the whole scan, and so span many runs.
//
// Each process codes its rows with dictionaries of its own, and writes those once, after its last run. Then
// each process merges the dictionaries of all. So a value that repeats is stored once, and a result that is
// cached for a code holds in every partition. A dictionary that outgrows its memory is "retired": from then
// on, each section of a run lists the values that it uses.
#pragma once

#include "engine/partition/layout.h"
#include "engine/partition/run_set.h"

namespace feature_ext::engine {

class ValueDictionaries {
public:
    // The object keeps its data in the current memory context.
    ValueDictionaries(const EntityLayout &layout, size_t budget);

    // Returns null if the column has no dictionary, or if it is retired.
    Dictionary *of(int column) const {
        return entries_[column].is_retired ? nullptr : entries_[column].dictionary;
    }
    size_t bytes() const;

    // Call this before a run is written, and end_run() after. It retires dictionaries until the rest fit the
    // budget, and returns whether it retired any. end_run() writes and frees those.
    bool retire_largest();
    void end_run(RunSet &runs, size_t most_memory);
    // Writes the remaining dictionaries. Call it after this process's last run.
    void write_all(RunSet &runs, size_t most_memory);
    // Merges the dictionaries of all processes. Call it once all have called write_all().
    void merge(RunSet &runs);

    // These two need merge(). They give the merged dictionary, retired or not, and the array that maps the
    // codes of one process to its codes.
    const Dictionary &merged(int column) const { return *entries_[column].dictionary; }
    const Code *translation(int column, int process) const {
        return entries_[column].translations[process].data();
    }

private:
    struct Entry {
        MemoryContext memory = nullptr;
        Dictionary *dictionary = nullptr;
        size_t codes_in_runs = 1;
        bool is_retired = false;
        Vector<Vector<Code>> translations;
    };

    void create(int column, bool may_repeat);
    void write(int column, RunSet &runs, size_t most_memory);

    const EntityLayout &layout_;
    size_t budget_;
    MemoryContext memory_ = CurrentMemoryContext;
    Vector<Entry> entries_; // by column
};

} // namespace feature_ext::engine
