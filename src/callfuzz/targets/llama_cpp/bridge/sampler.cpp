#include "sampler.h"

#include "no_model.h"
#include "reasoning-budget.h"

#include <climits>
#include <cmath>

// A trigger that must match all of the output does so within this many bytes.
constexpr size_t LONGEST_ANCHORED_TRIGGER = 64;

static llama_tokens tokens_of(const std::string & text) {
    const auto * bytes = reinterpret_cast<const unsigned char *>(text.data());
    return {bytes, bytes + text.size()};
}

static std::shared_ptr<llama_sampler> owned(llama_sampler * sampler) {
    return {sampler, [](llama_sampler * it) {
                it->iface->free(it);
                delete it;
            }};
}

static std::shared_ptr<llama_sampler> copy_of(const std::shared_ptr<llama_sampler> & sampler) {
    return sampler ? owned(sampler->iface->clone(sampler.get())) : nullptr;
}

static std::string pattern_of(const common_grammar_trigger & trigger) {
    switch (trigger.type) {
        case COMMON_GRAMMAR_TRIGGER_TYPE_WORD:
            return regex_escape(trigger.value);
        case COMMON_GRAMMAR_TRIGGER_TYPE_PATTERN:
            return trigger.value;
        default:
            throw std::logic_error("the bridge does not know this kind of trigger");
    }
}

Sampler::Sampler(const common_chat_params & chat) {
    std::vector<std::string> patterns;
    std::vector<const char *> pointers;
    for (const auto & trigger : chat.grammar_triggers) {
        patterns.push_back(pattern_of(trigger));
    }
    for (const auto & pattern : patterns) {
        pointers.push_back(pattern.c_str());
    }
    grammar.reset(llama_grammar_init_impl(byte_vocabulary(), chat.grammar.c_str(), "root",
                                          chat.grammar_lazy, pointers.data(), pointers.size(),
                                          nullptr, 0));
    if (!grammar) {
        throw std::runtime_error("failed to parse grammar");
    }
    if (!chat.grammar_lazy) {
        for (llama_token token : tokens_of(chat.generation_prompt)) {
            llama_grammar_accept_impl(*grammar, token);
        }
    } else if (!chat.thinking_start_tag.empty() && !chat.thinking_end_tags.empty()) {
        std::vector<llama_tokens> ends;
        for (const auto & tag : chat.thinking_end_tags) {
            ends.push_back(tokens_of(tag));
        }
        const auto opener = tokens_of(chat.thinking_start_tag);
        budget = owned(common_reasoning_budget_init(nullptr, {opener}, ends, {}, INT_MAX));
        outside_reasoning(chat.generation_prompt);
    }
    start = save();
}

void Sampler::restart() { restore(start); }

bool Sampler::accept(const std::string & text) {
    const State before = save();
    if (feed(outside_reasoning(text))) {
        return true;
    }
    restore(before);
    return false;
}

bool Sampler::can_end() const { return is_reasoning() || allows(END_TOKEN); }

Sampler::State Sampler::save() const {
    return {grammar->stacks,         grammar->partial_utf8,             grammar->awaiting_trigger,
            grammar->trigger_buffer, grammar->trigger_buffer_positions, copy_of(budget)};
}

void Sampler::restore(const State & state) {
    grammar->stacks = state.stacks;
    grammar->partial_utf8 = state.partial_utf8;
    grammar->awaiting_trigger = state.awaiting_trigger;
    grammar->trigger_buffer = state.trigger_buffer;
    grammar->trigger_buffer_positions = state.trigger_buffer_positions;
    budget = copy_of(state.budget);
}

bool Sampler::is_reasoning() const {
    const auto state = common_reasoning_budget_get_state(budget.get());
    return state != REASONING_BUDGET_IDLE && state != REASONING_BUDGET_DONE;
}

// The bytes that the grammar is shown. It is shown the tag that ends reasoning, too.
std::string Sampler::outside_reasoning(const std::string & text) {
    if (!budget) {
        return text;
    }
    std::string shown;
    for (llama_token token : tokens_of(text)) {
        const bool was_reasoning = is_reasoning();
        budget->iface->accept(budget.get(), token);
        if (!was_reasoning) {
            shown += char(token);
        } else if (const auto * tag = common_reasoning_budget_get_end_match(budget.get())) {
            shown.append(tag->begin(), tag->end());
        }
    }
    return shown;
}

// A waiting grammar searches all of the output after each token. So that long prose stays quick,
// the stretch in which no trigger starts is given to it as one token.
size_t Sampler::before_any_trigger(const std::string & text, size_t from) const {
    const size_t seen = grammar->trigger_buffer.size();
    if (!grammar->awaiting_trigger || seen < LONGEST_ANCHORED_TRIGGER) {
        return 0;
    }
    const std::string output = grammar->trigger_buffer + text.substr(from);
    size_t first = output.size();
    for (const auto & trigger : grammar->trigger_patterns) {
        first = std::min(first, trigger.find(output));
    }
    return std::max(first, seen) - seen;
}

bool Sampler::allows(llama_token token) const {
    llama_token_data candidate{token, 0, 0};
    llama_token_data_array candidates{&candidate, 1, -1, false};
    llama_grammar_apply_impl(*grammar, &candidates);
    return candidate.logit != -INFINITY;
}

bool Sampler::feed(const std::string & text) {
    for (size_t at = 0; at < text.size();) {
        const size_t prose = before_any_trigger(text, at);
        const llama_token token = prose ? token_for(text.substr(at, prose)) : uint8_t(text[at]);
        // For a plain character, accepting tells as much as the mask does, at half the cost.
        const bool is_plain = token > 0 && token < 0x80 && grammar->partial_utf8.n_remain == 0;
        if (!is_plain && !allows(token)) {
            return false;
        }
        try {
            llama_grammar_accept_impl(*grammar, token);
        } catch (const std::runtime_error &) {
            return false;  // No way through the grammar is left.
        }
        at += std::max<size_t>(prose, 1);
    }
    return true;
}
