set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_executable(task_names task_names.c)
target_link_libraries(task_names PRIVATE tracegram::formats)
add_subdirectory(queue)
