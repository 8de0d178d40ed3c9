xactsim_layer(cli cli xactsim::strategies xactsim::workload Boost::program_options Threads::Threads)
