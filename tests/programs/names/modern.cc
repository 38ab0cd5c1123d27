// Instantiates thousands of functions of the C++20 library, and some with each newer mangling.
#include <algorithm>
#include <chrono>
#include <concepts>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <regex>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

namespace app
{
template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0> T negate(T value)
{
	return -value;
}

template <auto N> int constant(int value)
{
	return [value] { return value + N; }();
}

template <class T>
T twice(T value)
	requires std::integral<T>
{
	return [value](auto more) { return value + more; }(value);
}

template <std::floating_point T> T halve(T value)
{
	return value / 2;
}

template <int N> struct a_tag_with_a_name_of_some_length {
};

template <int... N> int lengthy(std::tuple<a_tag_with_a_name_of_some_length<N>...> *)
{
	return sizeof...(N);
}

template <int... N> int spread(std::integer_sequence<int, N...>)
{
	return lengthy(static_cast<std::tuple<a_tag_with_a_name_of_some_length<N>...> *>(nullptr));
}
} // namespace app

int main(int count, char **words)
{
	std::vector<std::string> texts(words, words + count);
	std::map<std::string, std::variant<int, double, std::string>> values;
	const std::function<int(int)> step = [&](int value) { return app::twice(value); };
	auto shared = std::make_shared<std::vector<int>>(3);

	std::ranges::sort(texts, std::less{}, &std::string::size);
	for (const auto &text : std::span(texts))
		values[std::regex_replace(text, std::regex("[a-z]+"), "x")] = app::halve(1.0);
	std::visit([](const auto &) {}, values.begin()->second);
	std::ranges::transform(*shared, shared->begin(), step);
	std::async(std::launch::deferred, app::negate<int>, 1).wait_for(std::chrono::seconds(0));
	return app::constant<3>(count) + app::spread(std::make_integer_sequence<int, 500>{}) == 0;
}
