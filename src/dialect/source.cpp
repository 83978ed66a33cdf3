#include "dialect/source.h"

extern "C" {
#include <lib/stringinfo.h>
#include <mb/pg_wchar.h>
}

namespace feature_ext::dialect {

StatementText::StatementText(const char *typed, const ReadOptions &reading)
    : typed_(typed), parsed_(typed_), reading_(reading) {}

void StatementText::apply(Vector<Edit> edits) {
    edits_ = std::move(edits);
    parsed_ = typed_;
    if (edits_.empty())
        return;
    StringInfoData text;
    initStringInfo(&text);
    int copied = 0;
    for (Edit &edit : edits_) {
        Assert(copied <= edit.begin && edit.begin <= edit.end);
        appendBinaryStringInfo(&text, typed_.data() + copied, edit.begin - copied);
        edit.parsed_begin = text.len;
        // The spaces keep it from joining its neighbours.
        appendStringInfo(&text, " %s ", edit.text);
        edit.parsed_end = text.len;
        copied = edit.end;
    }
    appendStringInfoString(&text, typed_.data() + copied);
    parsed_ = {text.data, static_cast<size_t>(text.len)};
}

const Edit *StatementText::last_edit_up_to(int location) const {
    const auto later = std::ranges::upper_bound(edits_, location, {}, &Edit::parsed_begin);
    return later == edits_.begin() ? nullptr : &*std::prev(later);
}

const Edit *StatementText::edit_at(int location) const {
    const Edit *edit = last_edit_up_to(location);
    return edit != nullptr && location < edit->parsed_end ? edit : nullptr;
}

bool StatementText::replaces_backticks(const Edit &edit) const {
    return edit.end > edit.begin && typed_[edit.begin] == '`';
}

bool StatementText::is_typed(int location) const {
    const Edit *edit = edit_at(location);
    return edit == nullptr || replaces_backticks(*edit);
}

int StatementText::typed_position(size_t offset) const {
    return pg_mbstrlen_with_len(typed_.data(), static_cast<int>(offset)) + 1;
}

int StatementText::typed_offset(int location) const {
    const Edit *edit = last_edit_up_to(location);
    if (edit == nullptr)
        return location;
    return location < edit->parsed_end ? edit->begin : edit->end + (location - edit->parsed_end);
}

int StatementText::location_of_position(int position) const {
    return pg_mbcharcliplen(parsed(), static_cast<int>(parsed_.size()), position - 1);
}

Lexer StatementText::typed_tokens() const {
    return Lexer(typed_, reading_.lexer_options());
}

Lexer StatementText::tokens_from(int location) const {
    return Lexer(parsed_.substr(location), {reading_.standard_conforming_strings, false});
}

char *StatementText::typed_name(const Token &token) const {
    if (token.kind == TokenKind::word)
        return pnstrdup(token.text.data(), token.text.size());
    if (token.kind != TokenKind::quoted_name || token.text.front() != '"')
        return nullptr;
    const Edit *edit = edit_at(static_cast<int>(token.text.data() - parsed()));
    if (edit != nullptr && replaces_backticks(*edit))
        return unquote(typed_.substr(edit->begin, edit->end - edit->begin));
    // A rule may have put quotes around a keyword.
    char *name = unquote(token.text);
    char *word = edit != nullptr ? pnstrdup(typed_.data() + edit->begin, edit->end - edit->begin) : name;
    return pg_strcasecmp(word, name) == 0 ? word : name;
}

size_t next_part_of_string(std::string_view token, size_t offset) {
    while ((offset = token.find_first_of("'-", offset)) != std::string_view::npos && token[offset] == '-')
        offset = token.find_first_of("\r\n", offset);
    return offset;
}

char *unquote(std::string_view quoted) {
    char *text = static_cast<char *>(palloc(quoted.size()));
    char *end = text;
    for (size_t at = 1; at + 1 < quoted.size(); at++) {
        if (quoted[at] != quoted.front())
            *end++ = quoted[at];
        else if (quoted[at + 1] == quoted.front())
            *end++ = quoted[++at];
        else
            at = std::min(next_part_of_string(quoted, at + 1), quoted.size());
    }
    *end = '\0';
    return text;
}

ErrorPositions::ErrorPositions(const StatementText *source)
    : source_(source), callback_{error_context_stack, move_position, this} {
    error_context_stack = &callback_;
}

const ErrorPositions *ErrorPositions::innermost() {
    for (const ErrorContextCallback *entry = error_context_stack; entry != nullptr; entry = entry->previous) {
        if (entry->callback == move_position)
            return static_cast<const ErrorPositions *>(entry->arg);
    }
    return nullptr;
}

void ErrorPositions::move_position(void *self) {
    const int position = geterrposition();
    if (position <= 0 || self != innermost())
        return;
    errposition(0);
    const StatementText *source = innermost()->source_;
    if (source == nullptr)
        return;
    const int typed_position =
        source->typed_position(source->typed_offset(source->location_of_position(position)));
    if (const int before = source->reading().characters_before; before >= 0) {
        errposition(before + typed_position);
    } else {
        internalerrposition(typed_position);
        internalerrquery(source->typed().data());
    }
}

} // namespace feature_ext::dialect
