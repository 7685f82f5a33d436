//== delete-of-an-array
int main() {
    int *p = new int[4];
    escape(p);
    delete HIDE(p);
}
//== virtual-call-after-delete
struct Shape {
    virtual ~Shape() {}
    virtual int sides() { return 0; }
};
int main() {
    Shape *shape = HIDE(new Shape);
    delete shape;
    return shape->sides();
}
//== dangling-temporary
struct View { const int &value; };
NOINLINE View view(const int &value) { return {value}; }
int main() {
    View seen = HIDE(&view)(HIDE(1) + 1);
    return seen.value;
}
//== use-after-unwinding
struct Owner {
    int *p = new int(1);
    ~Owner() { delete p; }
};
int *leaked;
int main() {
    try {
        Owner owner;
        leaked = owner.p;
        if (HIDE(1)) throw 1;
    } catch (int) {
        return *leaked;
    }
}
