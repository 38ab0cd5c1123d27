/* Classes that are passed in registers and by address, which gcc's DWARF does not tell apart. */
/* NOLINTBEGIN(misc-non-private-member-variables-in-classes,performance-unnecessary-value-param) */
struct Plain {
	long value;
};

struct Destroyed : Plain {
	~Destroyed()
	{
	}
};

struct Copied : Plain {
	Copied() = default;
	Copied(const Copied &other) : Plain(other)
	{
	}
};

struct Moved : Plain {
	Moved() = default;
	Moved(Moved &&) = default;
	Moved(const Moved &) = delete;
};

struct Dynamic {
	virtual void act()
	{
	}
};

struct Holder {
	Destroyed parts[1];
};

/* Whether its second parameter has a default decides it. */
struct Extended : Plain {
	Extended() = default;
	Extended(const Extended &other, int = 0) : Plain(other)
	{
	}
};

/* Both destructors are in the DWARF, and the constraint is not. */
template <bool is_trivial> struct Constrained : Plain {
	~Constrained()
		requires is_trivial
	= default;
	~Constrained()
	{
	}
};

/* Being static, none has a linkage name. */
#define PASS(name, Type)                                                \
	static __attribute__((noipa)) Type name(Type object, int after) \
	{                                                               \
		return {};                                              \
	}

PASS(plain, Plain)
PASS(destroyed, Destroyed)
PASS(copied, Copied)
PASS(moved, Moved)
PASS(dynamic, Dynamic)
PASS(holder, Holder)
PASS(extended, Extended)
PASS(constrained, Constrained<false>)
/* NOLINTEND(misc-non-private-member-variables-in-classes,performance-unnecessary-value-param) */

int main()
{
	plain({}, 7);
	destroyed({}, 7);
	copied({}, 7);
	moved({}, 7);
	dynamic({}, 7);
	holder({}, 7);
	extended({}, 7);
	constrained({}, 7);
}
