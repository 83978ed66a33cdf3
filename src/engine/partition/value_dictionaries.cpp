#include "engine/partition/value_dictionaries.h"

namespace feature_ext::engine {

ValueDictionaries::ValueDictionaries(const EntityLayout &layout, size_t budget)
    : layout_(layout), budget_(budget), entries_(layout.types.size()) {
    for (int column = 0; column < std::ssize(entries_); ++column) {
        if (layout.needs_dictionary(column))
            create(column, true);
    }
}

void ValueDictionaries::create(int column, bool may_repeat) {
    Entry &entry = entries_[column];
    entry.memory = new_small_context(memory_, "feature_ext dictionary");
    const MemoryScope scope(entry.memory);
    entry.dictionary = make<Dictionary>(Equality::of_images(layout_.types[column]), may_repeat);
}

size_t ValueDictionaries::bytes() const {
    size_t bytes = 0;
    for (const Entry &entry : entries_)
        bytes += entry.dictionary != nullptr ? entry.dictionary->bytes() : 0;
    return bytes;
}

bool ValueDictionaries::retire_largest() {
    const auto bytes_of = [](const Entry &entry) {
        return entry.dictionary != nullptr && !entry.is_retired ? entry.dictionary->bytes() : 0;
    };
    const size_t before = bytes();
    size_t left = before;
    while (left > budget_) {
        Entry &largest = *std::ranges::max_element(entries_, {}, bytes_of);
        left -= bytes_of(largest);
        largest.is_retired = true;
    }
    return left < before;
}

void ValueDictionaries::end_run(RunSet &runs, size_t most_memory) {
    for (int column = 0; Entry & entry : entries_) {
        if (entry.dictionary != nullptr && entry.is_retired)
            write(column, runs, most_memory);
        else if (entry.dictionary != nullptr)
            entry.codes_in_runs = entry.dictionary->size();
        ++column;
    }
}

void ValueDictionaries::write_all(RunSet &runs, size_t most_memory) {
    for (int column = 0; column < std::ssize(entries_); ++column) {
        if (entries_[column].dictionary != nullptr)
            write(column, runs, most_memory);
    }
}

// Writes the entries that runs refer to, and frees the dictionary.
void ValueDictionaries::write(int column, RunSet &runs, size_t most_memory) {
    Entry &entry = entries_[column];
    const Dictionary &dictionary = *std::exchange(entry.dictionary, nullptr);
    const std::span values(make_array<Datum>(entry.memory, entry.codes_in_runs), entry.codes_in_runs - 1);
    std::copy_n(dictionary.values() + 1, values.size(), values.begin());

    runs.begin_run(0, column, most_memory);
    runs.writer().put_number(static_cast<uint64>(entry.is_retired));
    runs.writer().put_number(static_cast<uint64>(dictionary.has_null()));
    runs.writer().put_number(values.size());
    runs.writer().put_values(layout_.types[column], values, nullptr);
    runs.end_section();
    runs.end_run();
    MemoryContextDelete(entry.memory);
}

void ValueDictionaries::merge(RunSet &runs) {
    const MemoryScope scope(memory_);
    for (int column = 0; column < std::ssize(entries_); ++column) {
        if (!layout_.needs_dictionary(column))
            continue;
        create(column, false);
        entries_[column].translations.resize(runs.processes());
    }

    MemoryContext scratch = new_context(memory_, "feature_ext dictionary merge");
    for (const RunSet::Run *run : runs.runs()) {
        if (run->column == RunSet::holds_rows)
            continue;
        CHECK_FOR_INTERRUPTS();
        Entry &entry = entries_[run->column];
        ByteReader reader = runs.read(*run, 0, 1);
        entry.is_retired = reader.get_number() != 0 || entry.is_retired;
        // Code 0 stands for NULL. It is encoded only if some row has it, so that has_null() stays exact.
        const size_t first = reader.get_number() != 0 ? 0 : 1;
        const size_t codes = reader.get_number() + 1;
        const ColumnArrays values(scratch, static_cast<int64>(codes));
        values.set(0, null_datum);
        reader.get_values(layout_.types[run->column], codes - 1, values.values + 1, values.nulls + 1);

        Vector<Code> &translation = entry.translations[run->process];
        translation.resize(codes, Dictionary::null_code);
        entry.dictionary->encode(values.values + first, values.nulls + first,
                                 static_cast<int64>(codes - first), translation.data() + first);
        MemoryContextReset(scratch);
    }
    MemoryContextDelete(scratch);
}

} // namespace feature_ext::engine
