// Gives each distinct combination of keys a small number, its group, and keeps some columns of its first row.
#pragma once

#include "engine/vector/batch_source.h"

namespace feature_ext::engine {

struct GroupKey {
    int column;
    Equality equality;
    // The key's sort operator, which only SplitEntities needs.
    Oid less;
};

// Compares two values that may be toasted. Leaves garbage in the current memory context.
inline bool same_after_detoasting(const Equality &equality, NullableDatum a, NullableDatum b) {
    equality.detoast(&a.value, &a.isnull, 1);
    equality.detoast(&b.value, &b.isnull, 1);
    return equality.same(a, b);
}

class GroupTable {
public:
    // For each group the table keeps the leading columns of the input, which have `kept_types`. It keeps its
    // data in the current memory context.
    GroupTable(std::span<const GroupKey> keys, Types kept_types);

    // Returns the group of each row, and adds the groups that are new. Returns null if there are no keys,
    // since all rows are then in group 0. The result lasts until the next call. Leaves garbage in the current
    // memory context.
    const Code *find_groups(const Batch &batch);

    // Every group's number is less than size(), but not every such number is a group: see exists().
    size_t size() const { return exists_.size(); }
    bool exists(Code group) const { return exists_[group] != 0; }
    NullableDatum kept(Code group, size_t column) const { return kept_[group * kept_types_.size() + column]; }

private:
    // One column of the key.
    struct Part {
        int column;
        Dictionary *values;
        // Numbers the pairs of the earlier parts' combined code and this part's code. Null for the first
        // part.
        Dictionary *pairs;
        // For each code of the input's dictionary: its code in `values` plus one, or 0 if that is not known
        // yet.
        Vector<Code> translation = {};
        uint64 translated_dictionary = 0;
    };

    static void encode(Part &part, const Column &column, int rows, Code *codes);
    static void translate(Part &part, const Column &column, int rows, Code *codes);
    void keep_new_groups(const Batch &batch);

    Vector<Part> parts_;
    Types kept_types_;
    std::array<Code, block_rows> groups_{};
    std::array<Code, block_rows> codes_{}; // scratch space for each part after the first
    size_t existing_ = 0;
    Vector<char> exists_;
    Vector<NullableDatum> kept_;
    ValueArena arena_{CurrentMemoryContext};
};

} // namespace feature_ext::engine
