mod routing;
mod sockets;
