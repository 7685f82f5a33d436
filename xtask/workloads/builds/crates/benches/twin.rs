fn main() {
    println!("The twin of 1 is {}", library::twin(std::hint::black_box(1)));
}
