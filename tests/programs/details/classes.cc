/* What C++ adds to a calling convention. */
/* NOLINTBEGIN(misc-non-private-member-variables-in-classes): they are passed as aggregates */
#define FIXED __attribute__((weak, noinline))

struct Owner {
	long handle;
	~Owner()
	{
		__asm__ volatile("" : : "m"(handle));
	}
};

struct Plain {
	int x, y;
};

struct Shape {
	enum class Side : unsigned char {
		left = 0,
		right = 200
	};

	FIXED Owner grow(int by, Side side) const
	{
		return {size + by + static_cast<int>(side)};
	}

	long size;
};
/* NOLINTEND(misc-non-private-member-variables-in-classes) */

/* NOLINTNEXTLINE(performance-unnecessary-value-param): the hidden reference is the case */
FIXED Plain mix(Owner owner, Plain plain, const long &amount)
{
	return {plain.x + static_cast<int>(owner.handle + amount), plain.y};
}

int main()
{
	Shape{1}.grow(-4, Shape::Side::right);
	mix({1}, {2, 3}, 4);
}
