/* Runs Lua scripts that cover the compiler, the interpreter, the collector and the standard library. */
#include "lauxlib.h"
#include "lua.h"
#include "lualib.h"
#include "workload.h"

static const struct {
    const char *name, *source;
} scripts[] = {
    {"arithmetic",
     "local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end\n"
     "local composite, primes, sum, bits = {}, 0, 0.0, 1\n"
     "for i = 2, 400000 do\n"
     "  if not composite[i] then primes = primes + 1; for j = i * i, 400000, i do composite[j] = true end end\n"
     "  sum = sum + math.sqrt(i) / (i % 7 + 1.5) - i // 3\n"
     "  bits = (bits << 5 ~ bits >> 3 ~ i) & 0xffffffffff\n"
     "end\n"
     "mix(fib(32), primes, sum, bits)"},
    {"tables",
     "math.randomseed(42)\n"
     "local list, counts, total = {}, {}, 0\n"
     "for i = 1, 60000 do table.insert(list, math.random(1000000)) end\n"
     "table.sort(list, function(a, b) return a > b end)\n"
     "for _, n in ipairs(list) do local key = 'k' .. n % 5000; counts[key] = (counts[key] or 0) + 1 end\n"
     "for key, n in pairs(counts) do total = total + #key * n end\n"
     "for i = 1, 50 do table.remove(list, i * 100) end\n"
     "mix(total, table.concat(table.move(list, 1, 2000, 1, {}), ','), table.unpack(list, 1, 50))"},
    {"strings",
     "local parts = {}\n"
     "for i = 1, 20000 do parts[i] = ('%s=%5.2f (%x) %q'):format(('ab'):rep(i % 4 + 1), i / 7, i, i % 9) end\n"
     "local text = table.concat(parts, ' ')\n"
     "for key, value in text:gmatch('(%a+)=%s*([%d.]+)') do mix(key:upper(), tonumber(value)) end\n"
     "mix(text:gsub('%b()', string.reverse))\n"
     "for i = 1, 20000 do mix(string.unpack('<i4zd', string.pack('<i4zd', -i, utf8.char(i), i / 3))) end"},
    {"objects",
     "local Point = {}\n"
     "Point.__index = Point\n"
     "local function point(x, y) return setmetatable({x = x, y = y}, Point) end\n"
     "function Point.__add(a, b) return point(a.x + b.x, a.y - b.y) end\n"
     "function Point:norm() return math.abs(self.x) + math.abs(self.y) end\n"
     "local function tree(depth) return depth == 0 and {} or {tree(depth - 1), tree(depth - 1)} end\n"
     "local function size(t) return t[1] and 1 + size(t[1]) + size(t[2]) or 1 end\n"
     "for _, mode in ipairs{'generational', 'incremental'} do\n"
     "  collectgarbage(mode)\n"
     "  local at, weak = point(0, 0), setmetatable({}, {__mode = 'k'})\n"
     "  for i = 1, 100000 do at = at + point(i, 1); if i % 50 == 0 then weak[at] = i end end\n"
     "  for i = 1, 10 do mix(at:norm(), size(tree(12))) end\n"
     "end"},
    {"control",
     "local function squares(n) return coroutine.wrap(function() for i = 1, n do coroutine.yield(i * i) end end) end\n"
     "local sum, closed = 0, 0\n"
     "for square in squares(200000) do sum = sum + square end\n"
     "local guard = setmetatable({}, {__close = function() closed = closed + 1 end})\n"
     "for i = 1, 20000 do\n"
     "  mix(pcall(function(...) local g <close> = guard; return i % 2 == 0 and select('#', ...) or #i end, 1, 2))\n"
     "end\n"
     "mix(sum, closed)"},
    {"compiler",
     "for i = 1, 6000 do\n"
     "  local source = ('local t, n = {a = %d, 2.5, \"s\"}, 0 ::again:: repeat n = n + t.a * 2 ^ 2 until n > 9 or '\n"
     "    .. 'not t[1] while n < 0 do goto again end return (function() return n .. t[2] end)()'):format(i)\n"
     "  mix(load(string.dump(assert(load(source))))(), select(2, load(source:sub(1, i % 100), 'cut')))\n"
     "end"},
};

static int mix_arguments(lua_State *lua) {
    for (int i = 1, count = lua_gettop(lua); i <= count; i++) {
        size_t size;
        const char *text = luaL_tolstring(lua, i, &size);
        mix_bytes(text, size);
        lua_pop(lua, 1);
    }
    return 0;
}

int main(void) {
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    lua_register(lua, "mix", mix_arguments);
    for (size_t i = 0; i < sizeof scripts / sizeof *scripts; i++) {
        if (luaL_dostring(lua, scripts[i].source))
            fail(lua_tostring(lua, -1), __LINE__);
        report(scripts[i].name);
    }
    lua_close(lua);
    return 0;
}
