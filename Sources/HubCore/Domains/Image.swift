extension DomainDescriptor {
    static var image: DomainDescriptor {
        DomainDescriptor(
            .init(word: "image"), "A picture. Its state is the time of its last change.", actions: camera.actions)
    }
}
