program: first.o second.o by_hand.o
	$(CXX) $(CXXFLAGS) $(LDFLAGS) $^ -o $@
