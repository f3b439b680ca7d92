# Builds the part of llama.cpp that needs no model: make LLAMA=path/to/llama.cpp

FLAGS := -std=c++17 -O1 -DNDEBUG -w -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections \
	$(addprefix -I$(LLAMA)/,common include ggml/include src vendor)

# Most of a file's time goes on its headers, so files that can be are compiled together.
common = $(wildcard $(addprefix $(LLAMA)/common/,$(1)))
chat := $(call common,chat*.cpp)
parsers := $(call common,parsers/*.cpp)
jinja := $(call common,jinja/value.cpp jinja/[a-u]*.cpp)
schema := $(call common,json-schema*.cpp peg-parser.cpp)
json := $(call common,json.cpp)
support := $(call common,common.cpp log.cpp reasoning-budget.cpp trie.cpp unicode.cpp)
grammar := $(LLAMA)/src/llama-grammar.cpp $(LLAMA)/src/llama-impl.cpp
bridge := $(wildcard *.cpp)

# The linker drops the functions that would need the rest of llama.cpp.
bridge.so: chat.o parsers.o jinja.o schema.o json.o support.o grammar.o bridge.o
	$(CXX) -shared -pthread -Wl,--gc-sections -Wl,--no-undefined $^ -o $@

# A run spends most of its time in these.
grammar.o schema.o: FLAGS += -O2

%.o:
	$(CXX) $(FLAGS) $(addprefix -include ,$($*)) -x c++ -c /dev/null -o $@
