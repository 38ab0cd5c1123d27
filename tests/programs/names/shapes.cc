// Functions whose names are awkward to paste. Each is called once.
#include "check.h"

#define OWN __attribute__((noinline))

static volatile int sink;

namespace app
{
OWN void parse(int value)
{
	sink = value;
}

template <class T> OWN void parse(T value)
{
	sink = int(value) + 1;
}

template <auto N> OWN void constant()
{
	sink = N;
}

struct Shape {
	OWN virtual ~Shape()
	{
		sink = 2;
	}
	OWN void operator,(int value) const
	{
		sink = value + 3;
	}
	OWN void operator()(int first, char second)
	{
		sink = first + second;
	}
	OWN void operator[](long index)
	{
		sink = int(index) + 4;
	}
};

OWN void operator<(const Shape &, const Shape &)
{
	sink = 5;
}

template <class T, class U> struct Pair {
	template <class V> OWN static void get(V value, void (*)(T, U))
	{
		sink = value + 6;
	}
};
} // namespace app

int main(int count, char **)
{
	app::Shape *volatile shape = new app::Shape;

	app::parse(count);
	app::parse(1.0 * count);
	app::constant<3>();
	shape->operator,(count);
	(*shape)(count, 'a');
	(*shape)[count];
	operator<(*shape, *shape);
	app::Pair<int, app::Pair<char, long>>::get(count, nullptr);
	[count](int first, int second) OWN { sink = count + first + second; }(count, count);
	delete shape;
	return 0;
}
