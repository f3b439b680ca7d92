// Reproduces a fault that callfuzz found, with nothing but llama.cpp's parser. It needs no model.
// Exit code: 1 while the fault is there, 0 once the result has changed, 2 if it cannot run.
//
// Save it as repro.cpp at the top of llama.cpp's source, and run this there, on Linux. It leaves
// the functions that need a model unresolved, since they are never called.
/*
g++ -std=c++17 -w -Icommon -Iinclude -Iggml/include -Ivendor -o repro repro.cpp \
    common/{chat*,json*,parsers/*,jinja/*,common,log,peg-parser,trie,unicode}.cpp \
    -no-pie -Wl,--unresolved-symbols=ignore-all && ./repro
*/

#include "chat.h"

#include <algorithm>
#include <fstream>
#include <iostream>
#include <sstream>

static const char * FACTS = R"json($facts)json";

static std::string text_of(const common_json & value) { return value.get<std::string>(); }

// As llama-server applies a request.
static common_chat_params applied(const common_json & facts) {
    std::stringstream source;
    if (!(source << std::ifstream(text_of(facts.at("template"))).rdbuf())) {
        throw std::runtime_error("cannot read " + text_of(facts.at("template")));
    }
    const auto & request = facts.at("request");
    const auto choice = request.value("tool_choice", common_json());
    common_chat_templates_inputs inputs;
    inputs.messages = common_chat_msgs_parse_oaicompat(request.at("messages"));
    inputs.tools = common_chat_tools_parse_oaicompat(request.value("tools", common_json()));
    inputs.tool_choice = common_chat_tool_choice_parse_oaicompat(choice.is_string() ? text_of(choice) : "auto");
    inputs.parallel_tool_calls = request.value("parallel_tool_calls", true);
    inputs.reasoning_format = COMMON_REASONING_FORMAT_DEEPSEEK;
    for (const auto & [name, value] : request.at("chat_template_kwargs").items()) {
        inputs.chat_template_kwargs[name] = value.dump();
    }
    inputs.enable_thinking = inputs.chat_template_kwargs["enable_thinking"] == "true";
    const auto templates = common_chat_templates_init(nullptr, source.str(), "", text_of(facts.at("eos")));
    return common_chat_templates_apply(templates.get(), inputs);
}

// What the model writes to get from the end of the prompt to the start of the chunks.
static std::string lead(const common_json & facts, const common_chat_params & chat) {
    const auto opener = text_of(facts.at("reasoning_tags").front());
    const auto closer = text_of(facts.at("reasoning_tags").back());
    const bool is_open = !opener.empty() && string_ends_with(string_strip(chat.generation_prompt), string_strip(opener));
    return is_open == facts.at("starts_in_reasoning").get<bool>() ? "" : is_open ? closer : opener;
}

// The server hides a control token from the parser unless the parser asks for it.
static std::string shown(std::string chunk, const common_json & facts, const common_chat_params & chat) {
    for (const auto & token : facts.at("control_tokens")) {
        if (!std::count(chat.preserved_tokens.begin(), chat.preserved_tokens.end(), text_of(token))) {
            string_replace_all(chunk, text_of(token), "");
        }
    }
    return chunk;
}

// As llama-server parses the output: all of it again after each chunk, and once more at its end.
static common_json parsed(const common_json & facts, const common_chat_params & chat) {
    common_chat_parser_params parsing(chat);
    parsing.reasoning_format = COMMON_REASONING_FORMAT_DEEPSEEK;
    parsing.parser.load(chat.parser);
    const bool streamed = facts.at("streamed").get<bool>();
    std::string output = lead(facts, chat);
    common_chat_msg message;
    const auto update = [&](bool is_partial) {
        if (auto next = common_chat_parse(output, is_partial, parsing); !next.empty()) {
            common_chat_msg_diff::compute_diffs(message, next);  // It throws if text is taken back.
            message = next;
        }
    };
    for (const auto & chunk : facts.at("chunks")) {
        output += shown(text_of(chunk), facts, chat);
        if (streamed) {
            update(true);
        }
    }
    update(false);
    if (!streamed && message.empty()) {
        message.content = output;
    }
    auto calls = common_json::array();
    for (const auto & call : message.tool_calls) {
        calls.push_back({{"name", call.name}, {"arguments", call.arguments}});
    }
    return {{"reasoning", message.reasoning_content}, {"content", message.content}, {"calls", calls}};
}

int main() try {
    const auto facts = common_json::parse(FACTS);
    const auto chat = applied(facts);
    std::string now = R"({"throws":true})";
    try {
        now = parsed(facts, chat).dump_safe();
    } catch (const std::exception & error) {
        std::cerr << error.what() << "\n";
    }
    const bool unchanged = now == facts.at("observed").dump_safe();
    std::cout << text_of(facts.at("label")) << ": " << facts.at("expected").dump_safe() << "\n"
              << "observed: " << now << "\n"
              << (unchanged ? "The fault is still there.\n" : "The result has changed since the finding.\n");
    return unchanged ? 1 : 0;
} catch (const std::exception & error) {
    std::cerr << error.what() << "\n";
    return 2;
}
