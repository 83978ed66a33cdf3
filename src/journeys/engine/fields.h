// Reads the fields of a connection from the window function's arguments.
//
// A field's binding says where it is:
//   input    the argument's number
//   type     "number", "boolean", "text", or "json" if each value has its own
//   sql_type the OID of its type, if that can_be_kept
//   within   if the argument is an array, as jsonb: for each array on the field's path, the keys that lead
//            from an element to the next array or to the value
//   lookups  the arguments, each a jsonb object, in which that value is looked up in turn
#pragma once

#include "journeys/engine/events.h"
#include "journeys/local_time.h"

namespace feature_ext::journeys {

enum class FieldType : uint8 { text, number, boolean, json };

// Whether a dimension's column may keep this type instead of text. Every session parses the text of such a
// value alike.
bool can_be_kept(Oid type);

class FieldReaders;

// The elements of a jsonb array.
struct ArrayLevel : NestingLevel {
    int input = 0;
    Vector<const char *> keys; // from an element of the parent to this array
    Vector<Json> elements;
};

class FieldReader {
public:
    FieldReader(const Json &binding, FieldReaders &all);

    FieldType type() const { return type_; }
    // The field's own type if that can_be_kept, or else text.
    Oid sql_type() const { return sql_type_; }
    NestingLevel *level() const { return texts_.level; }
    // The input that holds its values, unless they are within JSON.
    std::optional<int> plain_input() const {
        return array_ == nullptr && type_ != FieldType::json ? std::optional(input_) : std::nullopt;
    }

    // These four read the current batch, by element.
    const ValueColumn &texts();
    // As texts(), but equal numbers or intervals get one text, however they print: 10.0 and 10 are both "10".
    const ValueColumn &canonical_texts();
    FieldType type_at(int64 element) const { return types_.empty() ? type_ : types_[element]; }
    void read_numbers(Vector<Amount> &numbers);

private:
    void forget_changed_codes(const engine::Column &column);
    void read_json();
    void read_plain();
    ValueId value_of(Datum value, const ValueType &type);

    FieldReaders &all_;
    int input_;
    FieldType type_;
    Oid sql_type_ = TEXTOID;
    ArrayLevel *array_ = nullptr;
    Vector<const char *> keys_;
    Vector<int> lookup_inputs_;
    Vector<Json> lookups_;

    uint64 batch_ = 0;
    ValueColumn texts_;
    ValueColumn canonical_texts_{nullptr};
    Memo<ValueId> canonical_;
    Vector<FieldType> types_;
    uint64 dictionary_ = 0; // the dictionary whose codes index the next two
    Memo<ValueId> by_code_;
    Memo<FieldType> types_by_code_;
    kernels::KeyMap<WordKeys, ValueId> by_word_{word_keys};
    FmgrInfo output_{};
};

class FieldReaders {
public:
    FieldReaders(Events &events, ValueDictionary &values, LocalClock &clock)
        : events_(events), values_(values), clock_(clock) {}

    // Starts a batch, and reads its arrays. The arrays and the texts of fields are allocated in the current
    // memory context, which must last as long as the batch.
    void begin(std::span<const TaskInput> inputs);

    // The input of this number. It raises an error if there is none, or if a type is given and the input has
    // another.
    const TaskInput &input(int number, Oid type = InvalidOid) const;

private:
    friend class FieldReader;

    ArrayLevel *array(NestingLevel *parent, int input, const Vector<const char *> &keys);
    void read(ArrayLevel &array) const;

    MemoryContext memory_ = CurrentMemoryContext;
    Events &events_;
    ValueDictionary &values_;
    LocalClock &clock_;
    Vector<ArrayLevel *> arrays_; // each after its parent
    std::span<const TaskInput> inputs_;
    uint64 batch_ = 0;
};

} // namespace feature_ext::journeys
