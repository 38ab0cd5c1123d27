// A virtual base gives a class two constructors and three destructors, all of the same names.
#include <map>
#include <string>

#include "check.h"

struct Base {
	virtual ~Base() = default;
};

struct Shape : virtual Base {
	Shape();
	~Shape() override;
};

struct Square : Shape {
};

Shape::Shape() = default;
Shape::~Shape() = default;

int main()
{
	std::map<std::string, int> sides;
	Base *shape = new Shape;
	const Square square{};

	delete shape;
	sides["square"] = 4;
	puts("ok");
}
