// A dimension that comes from a field.
#include "journeys/engine/persistence.h"
#include "journeys/engine/predicate.h"
#include "journeys/engine/substring.h"
#include "journeys/errors.h"

namespace feature_ext::journeys {
namespace {

class Buckets {
public:
    Buckets(std::span<const Json> bounds, ValueDictionary &values) : values_(values) {
        const char *lower = nullptr;
        for (const Json &bound : bounds) {
            bound.as_number("buckets");
            const char *text = bound.plain();
            bounds_.push_back(Amount::parse(text));
            if (lower != nullptr && Sum(bounds_.back()).compare(bounds_.end()[-2]) <= 0)
                ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                        errmsg("buckets must ascend, but %s follows %s", text, lower));
            labels_.push_back(values.add(lower == nullptr ? psprintf("Less than %s", text)
                                                          : psprintf("%s to %s", lower, text)));
            lower = text;
        }
        if (lower == nullptr)
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("buckets needs at least one bound"));
        labels_.push_back(values.add(psprintf("%s or more", lower)));
    }

    ValueId label_of(ValueId id) {
        return by_value_.get(id, [&] {
            const Amount number = values_.number_of(id);
            const auto is_reached = [sum = Sum(number)](Amount bound) { return sum.compare(bound) >= 0; };
            return number.exists()
                       ? labels_[std::ranges::partition_point(bounds_, is_reached) - bounds_.begin()]
                       : no_value;
        });
    }

private:
    ValueDictionary &values_;
    Vector<Amount> bounds_;
    Vector<ValueId> labels_;
    Memo<ValueId> by_value_;
};

class FieldDimension final : public Dimension {
public:
    FieldDimension(const char *own_id, const Json &settings, Model &model)
        : Dimension(nullptr), model_(model), field_(model.field_of(own_id, settings)),
          lowercase_(settings.flag_or("lowercase", false)) {
        if (!settings["substr"].is_null())
            substring_ = make<Substring>(settings["substr"]);
        pieces_level_.parent = field_->level();
        set.level = substring_ != nullptr && substring_->splits() ? &pieces_level_ : field_->level();
        holds_json = field_->type() == FieldType::json;
        const bool keeps_type = settings.flag_or("keeps_type", false) && substring_ == nullptr && !lowercase_;
        if (!settings["include"].is_null())
            include_ = read_include(settings["include"], own_id, model,
                                    holds_json   ? JSONBOID
                                    : keeps_type ? field_->sql_type()
                                                 : TEXTOID);
        is_bucketed = !settings["buckets"].is_null();
        if (is_bucketed)
            buckets_ = make<Buckets>(settings.items("buckets"), model.values);
        read_no_value(settings);
        if (!settings["allocation"].is_null()) {
            persistence_ = make<Persistence>(settings, set, model);
            values = &persistence_->values();
        }
        if (substring_ != nullptr || lowercase_ || is_bucketed || substitute != no_value)
            return;
        if (keeps_type)
            type = field_->sql_type();
        if (include_ == nullptr && persistence_ == nullptr)
            copied_input = field_->plain_input();
    }

    void compute(Stage stage) override {
        if (stage == Stage::persistence && persistence_ != nullptr)
            persistence_->compute();
        if (stage != Stage::events)
            return;
        read_texts();
        if (include_ != nullptr) {
            model_.for_each_element(*set.level, [this](int64 /*event*/, int64 element) {
                if (!holds_for_choice(*include_, set.ids[element]))
                    set.ids[element] = no_value;
            });
        }
        if (buckets_ != nullptr)
            std::ranges::transform(set.ids, set.ids.begin(),
                                   [this](ValueId id) { return buckets_->label_of(id); });
        if (substitute != no_value)
            std::ranges::replace(set.ids, no_value, substitute);
    }

private:
    void read_no_value(const Json &settings) {
        enum { show, hide, value };
        const int mode =
            choose("no_value_mode", settings.text_or("no_value_mode", "show"), {"show", "hide", "value"});
        no_value_label = settings.text_or("no_value", nullptr);
        hides_no_value = mode == hide;
        if (mode != value)
            return;
        if (is_bucketed || (field_->type() == FieldType::number && substring_ == nullptr))
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("no_value_mode \"value\" is only for text, not for numbers"));
        substitute = model_.values.add(no_value_label != nullptr && *no_value_label != '\0' ? no_value_label
                                                                                            : "No value");
    }

    // The pieces into which the substring methods cut a value, as indexes in pieces_.
    Span cut(ValueId whole) {
        return cuts_.get(whole, [&] {
            const int64 first = std::ssize(pieces_);
            MemoryContextReset(scratch_);
            const MemoryScope scope(scratch_);
            for (const text *piece : substring_->apply(model_.values.text_of(whole)))
                pieces_.push_back(model_.values.add({VARDATA(piece), VARSIZE(piece) - VARHDRSZ}));
            return Span{first, std::ssize(pieces_)};
        });
    }

    void split(std::span<const ValueId> texts) {
        set.ids.clear();
        pieces_level_.within.clear();
        for (const ValueId text : texts) {
            const Span pieces = text == no_value ? Span{} : cut(text);
            pieces_level_.within.push_back({std::ssize(set.ids), std::ssize(set.ids) + pieces.size()});
            set.ids.insert(set.ids.end(), pieces_.begin() + pieces.begin, pieces_.begin() + pieces.end);
        }
        pieces_level_.size = std::ssize(set.ids);
    }

    void read_texts() {
        const Vector<ValueId> &texts = field_->texts().ids;
        if (set.level == &pieces_level_)
            split(texts);
        else
            set.ids = texts;

        const bool is_cut = substring_ != nullptr && set.level != &pieces_level_;
        const bool needs_numbers = is_bucketed && substring_ == nullptr && field_->type() == FieldType::json;
        if (!is_cut && !needs_numbers && !lowercase_)
            return;
        engine::for_each_row(std::ssize(set.ids), [&](int64 element) {
            ValueId &value = set.ids[element];
            if (is_cut) {
                const int64 piece = cut(value).begin;
                value = pieces_[piece];
            }
            if (needs_numbers && field_->type_at(element) != FieldType::number)
                value = no_value;
            if (lowercase_)
                value = model_.values.lower_case(value);
        });
    }

    Model &model_;
    FieldReader *field_;
    bool lowercase_;
    const Substring *substring_ = nullptr;
    const Predicate *include_ = nullptr;
    Buckets *buckets_ = nullptr;
    Persistence *persistence_ = nullptr;

    NestingLevel pieces_level_;
    Vector<ValueId> pieces_;
    Memo<Span> cuts_;
    MemoryContext scratch_ = new_small_context(CurrentMemoryContext, "journey substring");
};

} // namespace

Dimension *make_dimension(const char *id, const Json &settings, Model &model) {
    return make<FieldDimension>(id, settings, model);
}

} // namespace feature_ext::journeys
